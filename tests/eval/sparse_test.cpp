#include "shown.hpp"
#include "support/errors.hpp"

using reel::eval::shown;

namespace {

const std::string matrix = "s = torch.sparse_coo_tensor([[1, 0, 1], [2, 1, 2]], [1., 2., 4.], (2, 3))\n";

}  // namespace

TEST_CASE("sparse tensors have PyTorch's spellings") {
  CHECK_EQ(shown(matrix + "s._nnz(), s.numel(), s.shape, s.is_sparse, s.is_coalesced(), s.dtype"),
           "(3, 6, torch.Size([2, 3]), True, False, torch.float32)");
  CHECK_EQ(
      shown(matrix + "c = s.coalesce(); c.indices().tolist(), c.values().tolist(), s._values().tolist()"),
      "([[0, 1], [1, 2]], [2.0, 5.0], [1.0, 2.0, 4.0])");
  CHECK_EQ(shown(matrix + "s.t().to_dense().tolist()"), "[[0.0, 0.0], [2.0, 0.0], [0.0, 5.0]]");
  CHECK_EQ(shown("torch.tensor([0, 7]).to_sparse()"),
           "tensor(indices=tensor([[1]]),\n       values=tensor([7]),\n       size=(2,), nnz=1, "
           "layout=torch.sparse_coo)");
  CHECK_EQ(shown("torch.sparse_coo_tensor([[], []], [], (2, 3)).to_dense().sum()"), "tensor(0.)");
  for (const char* product :
       {"s @ b", "torch.sparse.mm(s, b)", "torch.mm(s, b)", "s.matmul(b)", "(b.T @ s.T).T"})
    CHECK_EQ(shown(matrix + "b = torch.ones(3, 1); (" + product + ").tolist()"), "[[2.0], [5.0]]");
}

TEST_CASE("gradients reach a sparse tensor and its values") {
  const std::string backward = "; torch.sparse.mm(s, torch.tensor([[3.], [4.]])).sum().backward(); ";
  CHECK_EQ(shown("v = torch.ones(2, requires_grad=True); s = torch.sparse_coo_tensor([[0, 0], [1, 0]], v)" +
                 backward + "v.grad"),
           "tensor([4., 3.])");
  CHECK_EQ(shown("s = torch.sparse_coo_tensor([[0, 0], [1, 1]], [1., 1.], requires_grad=True)" + backward +
                 "s.grad.to_dense()"),
           "tensor([[0., 4.]])");
}

TEST_CASE("what sparse tensors lack is refused") {
  CHECK_REFUSED(shown("torch.sparse_coo_tensor([[3]], [1.], (3,))"), "index 3", "out of range");
  CHECK_REFUSED(shown(matrix + "s.values()"), "coalesce");
  CHECK_REFUSED(shown(matrix + "s @ s"), "'@'", "SparseTensor");
  CHECK_REFUSED(shown(matrix + "s == 0"), "'=='", "SparseTensor");
  CHECK_REFUSED(shown(matrix + "s.relu()"), "SparseTensor", "relu");
}
