"""reel decodes and resizes images as Pillow does. REEL names the program, beside which is convert-image."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

ROOT = Path(__file__).resolve().parents[2]
CONVERT = Path(os.environ.get("REEL", ROOT / "build/bin/reel")).with_name("convert-image")


def picture(mode):
    rows, columns = np.mgrid[:45, :70]
    channels = [3 * columns, 5 * rows, 255 * (rows // 9 % 2), 255 - 2 * (rows + columns)]
    image = Image.fromarray(np.stack(channels, axis=-1).astype(np.uint8))
    return (image if "A" in mode else image.convert("RGB")).convert(mode)


def largest_error(file, expected, *size):
    out = file.with_suffix(".npy")
    subprocess.run([CONVERT, file, out, *map(str, size)], check=True)
    decoded, wanted = np.load(out).transpose(1, 2, 0), np.asarray(expected.convert("RGBA"))
    assert decoded.shape == wanted.shape
    return np.abs(decoded.astype(int) - wanted).max()


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
def test_png(tmp_path, mode):
    picture(mode).save(file := tmp_path / "image.png")
    assert largest_error(file, Image.open(file)) == 0


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_jpeg(tmp_path, mode, progressive):
    picture(mode).save(file := tmp_path / "image.jpg", progressive=progressive)
    assert largest_error(file, Image.open(file)) <= 1


@pytest.mark.parametrize("extension", ["jpg", "png"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation(tmp_path, orientation, extension):
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture("RGB").save(file := tmp_path / f"image.{extension}", exif=exif)
    assert largest_error(file, ImageOps.exif_transpose(Image.open(file))) <= 1


@pytest.mark.parametrize("size", [(16, 16), (44, 9), (100, 131)])
def test_resize(tmp_path, size):
    picture("RGB").save(file := tmp_path / "image.png")
    assert largest_error(file, picture("RGB").resize(size[::-1], Image.Resampling.BILINEAR), *size) <= 1
