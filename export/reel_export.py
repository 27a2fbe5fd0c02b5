#!/usr/bin/env python3
"""Turns a run folder of `reel train` into an ONNX file, or, when imported, into a PyTorch module.

docs/export.md has the inputs and outputs.
"""

import argparse
import sys
from pathlib import Path

try:
    from reel_onnx.model import save_onnx
    from reel_torch.images import read_images
    from reel_torch.predictor import Predictor, load
    from reel_torch.run import ExportError
    from reel_torch.table import encode_rows
except ModuleNotFoundError as missing:
    if __name__ != "__main__":
        raise
    sys.exit(f"reel_export: {missing}; run pip install -r {Path(__file__).with_name('requirements.txt')}")

__all__ = ["ExportError", "Predictor", "encode_rows", "load", "read_images", "save_onnx"]


def main() -> int:
    parser = argparse.ArgumentParser(description="Writes a trained run as an ONNX file.")
    parser.add_argument("run", type=Path, help="the folder of a run, or of a sweep")
    parser.add_argument(
        "--out", type=Path, help="the .onnx file to write (default: model.onnx in that folder)"
    )
    arguments = parser.parse_args()
    file = arguments.out or arguments.run / "model.onnx"
    try:
        save_onnx(load(arguments.run), file)
    except ExportError as error:
        print(f"reel_export: {error}", file=sys.stderr)
        return 2
    print(file)
    return 0


if __name__ == "__main__":
    sys.exit(main())
