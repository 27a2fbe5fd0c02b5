"""`reel eval` prints what PyTorch prints for programs with sparse tensors. REEL names the program."""

import os
import subprocess
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).resolve().parents[2]
REEL = os.environ.get("REEL", ROOT / "build/bin/reel")

START = """
i = torch.tensor([[1, 0, 1, 1], [2, 1, 0, 2]])
v = torch.tensor([1., 0., 3., 4.], requires_grad=True)
b = torch.arange(8.).view(4, 2).requires_grad_()
s = torch.sparse_coo_tensor(i, v.detach(), (2, 4))
x = torch.tensor([[0., 2.], [0., 0.], [3., 4.]], requires_grad=True)
"""


@pytest.mark.filterwarnings("ignore:Sparse invariant checks")
@pytest.mark.parametrize(
    "program",
    [
        "print(s, s.coalesce(), s.t(), s.to_dense(), s._nnz(), s.numel(), s.is_coalesced())",
        "print(torch.sparse_coo_tensor(i, [1, 2, 3, 4]), torch.sparse_coo_tensor([[0]], [1]).is_coalesced())",
        "print(torch.sparse_coo_tensor(i[:1], b.detach(), dtype=torch.float64).coalesce())",
        "print(x.detach().to_sparse(), x.detach().to_sparse(1), (x > 2).to_sparse(), (x > 9).to_sparse())",
        "print(torch.tensor(3.).to_sparse().to_dense(), torch.ones(2, 1, 2).to_sparse(1))",
        "print(s @ b.detach(), s @ torch.ones(4), x.detach() @ s)",
        "torch.sparse.mm(torch.sparse_coo_tensor(i, v, (2, 4)), b).pow(2).sum().backward(); "
        "print(v.grad, b.grad)",
        "torch.sparse_coo_tensor(i, v).coalesce().values().pow(2).sum().backward(); print(v.grad)",
        "(x.to_sparse().to_dense() + 1).pow(2).sum().backward(); print(x.grad)",
        "a = torch.sparse_coo_tensor(i, [1., 2., 3., 4.], (2, 4), requires_grad=True)\n"
        "torch.sparse.mm(a, b).sum().backward(); print(a.grad, a.requires_grad)",
    ],
)
def test_program(program, capsys):
    exec(START + program, {"torch": torch})
    wanted = capsys.readouterr().out
    assert (
        subprocess.run([REEL, "eval", START + program], check=True, stdout=subprocess.PIPE, text=True).stdout
        == wanted
    )
