"""From image files to the model's inputs, with Pillow."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from reel_torch.predictor import Predictor
from reel_torch.run import ExportError


def middle(size: tuple[int, int], wanted: tuple[int, int]) -> tuple[int, int, int, int]:
    """The largest box with the wanted proportions."""
    scale = min(size[0] / wanted[0], size[1] / wanted[1])
    width, height = (
        min(max(int(scale * want + 0.5), 1), has) for want, has in zip(wanted, size, strict=True)
    )
    left, top = round((size[0] - width) / 2), round((size[1] - height) / 2)
    return left, top, left + width, top + height


def read_images(predictor: Predictor, files: Iterable[str | Path]) -> np.ndarray:
    """float32 [files, channels, height, width] from 0 to 255, fitted as in training."""
    from PIL import Image, ImageOps  # only this function needs Pillow

    inputs = predictor.run.inputs
    if len(inputs["shape"]) != 3 or inputs["shape"][0] not in (1, 3) or inputs.get("divisor") != 255:
        raise ExportError(
            f"the model was not trained on images, but on values {inputs['shape']}; give it those"
        )
    channels, height, width = inputs["shape"]
    images = []
    for file in files:
        with Image.open(file) as stored:
            image = ImageOps.exif_transpose(stored)
        if image.mode.startswith("I"):  # 16 bits of gray, which Pillow would clip
            image = Image.fromarray(np.rint(np.asarray(image) / 257).astype(np.uint8))
        image = image.convert("RGB")
        if predictor.run.encoding.get("crops"):
            image = image.crop(middle(image.size, (width, height)))
        image = image.resize((width, height), Image.Resampling.BILINEAR)
        images.append(np.asarray(image.convert("L") if channels == 1 else image))
    return np.array(images, np.float32).reshape(-1, height, width, channels).transpose(0, 3, 1, 2).copy()
