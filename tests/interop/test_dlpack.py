"""NumPy and PyTorch share memory with reel. REEL names the program, beside which is dlpack-python.

The test runs this file as a script in that program's Python.
"""

import ctypes
import os
import subprocess
import sys
import sysconfig
import weakref
from pathlib import Path

import numpy as np
import pytest
import torch

ROOT = Path(__file__).resolve().parents[2]
HOST = Path(os.environ.get("REEL", ROOT / "build/bin/reel")).with_name("dlpack-python")
FRESH, USED = b"dltensor", b"used_dltensor"


def function(name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


def reel(action):
    function(f"reel_{action}", None)()


def give(array):
    """Returns reel's refusal, if any."""
    capsule = array.__dlpack__()
    managed = function("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        capsule, FRESH
    )
    refusal = function("reel_take", ctypes.c_char_p, ctypes.c_void_p)(managed)
    if refusal is None:
        function("PyCapsule_SetName", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(capsule, USED)
    return refusal


class Lent:
    """The tensor that reel holds."""

    def __dlpack__(self, **_):
        wrap = function("PyCapsule_New", ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
        return wrap(function("reel_lend", ctypes.c_void_p)(), FRESH, None)

    def __dlpack_device__(self):
        return 1, 0


def check_pytorch():
    for name in ["bool", "uint8", "int8", "int32", "int64", "float16", "bfloat16", "float32", "float64"]:
        whole = torch.arange(24).view(4, 6).to(getattr(torch, name))
        for x in [whole, whole[1:, 1::2].T, whole[2, 3], whole[1].expand(3, 6), whole[:0]]:
            assert give(x) is None
            assert torch.from_dlpack(Lent()).data_ptr() == x.data_ptr()
            reel("clone")
            copy = torch.from_dlpack(Lent())
            reel("drop")
            torch.testing.assert_close(copy, x, rtol=0, atol=0)
    assert b"complex64" in give(torch.zeros(2, dtype=torch.complex64))


def check_numpy():
    array = np.arange(1.0, 7.0)
    is_alive = weakref.ref(array)
    assert b"negative stride" in give(array[::-1])
    assert give(array[1::2]) is None
    reel("zero")
    assert array.tolist() == [1, 0, 3, 0, 5, 0]
    back = np.from_dlpack(Lent())
    assert np.shares_memory(back, array)
    del array
    reel("drop")
    assert is_alive() is not None
    del back
    assert is_alive() is None


def test_dlpack():
    folder, version = sysconfig.get_config_vars("LIBDIR", "LDVERSION")
    library = Path(folder) / f"libpython{version}.so.1.0"
    if not library.exists():
        pytest.skip(f"this Python has no {library}")
    places = {
        "PYTHONHOME": sys.base_prefix,
        "PYTHONPATH": os.pathsep.join(sys.path),
        "LD_LIBRARY_PATH": folder,
    }
    subprocess.run([HOST, library, __file__], check=True, env=os.environ | places)


if __name__ == "__main__":
    check_pytorch()
    check_numpy()
