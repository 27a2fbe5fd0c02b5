"""Reads a run folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open

FORMAT_VERSION = 1

Json = dict[str, Any]


class ExportError(Exception):
    """A run that cannot be exported, or an input that it cannot take. The message has the remedy."""


@dataclass(frozen=True)
class Run:
    """What a run folder says of its model."""

    folder: Path
    config: Json
    inputs: Json
    """A sample's shape and scaling, or its tokens."""
    saved: Json
    """All of preprocessing.json."""

    @property
    def targets(self) -> Json:
        targets: Json = self.saved["targets"]
        return targets

    @property
    def encoding(self) -> Json:
        """How a table's row or an image file becomes a sample; empty for other data."""
        return self.saved["encoding"] or {}

    @property
    def has_lengths(self) -> bool:
        return bool(self.inputs.get("lengths"))

    @property
    def has_free_steps(self) -> bool:
        """Whether a sample may have another number of steps than in training."""
        return self.has_lengths or "vocabulary" in self.inputs


def read_json(file: Path) -> Json:
    try:
        content = json.loads(file.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise ExportError(
            f"cannot read '{file}': {error}; name a folder that reel train has filled"
        ) from error
    if not isinstance(content, dict):
        raise ExportError(f"'{file}' is damaged: it holds no JSON object")
    return content


def check_version(file: Path, version: object) -> None:
    if str(version) != str(FORMAT_VERSION):
        raise ExportError(
            f"'{file}' has the format version {version}, and this script reads {FORMAT_VERSION}; use the "
            "script of the reel that wrote it"
        )


def read_stored(file: Path) -> Json:
    content = read_json(file)
    check_version(file, content.get("format_version"))
    return content


def read_weights(file: Path) -> tuple[dict[str, torch.Tensor], dict[str, str]]:
    if not file.is_file():
        raise ExportError(f"there is no '{file}'; name the folder of a run that has finished")
    try:
        with safe_open(file, "pt") as stored:
            names = stored.keys()
            return {name: stored.get_tensor(name) for name in names}, stored.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise ExportError(f"cannot read '{file}': {error}") from error


def read_run(folder: Path) -> tuple[Run, dict[str, torch.Tensor]]:
    """The run and its weights. A sweep's folder stands for its best run."""
    if (folder / "sweep.json").is_file():
        best = read_stored(folder / "sweep.json")["best_run"]
        if best is None:
            raise ExportError(f"no run of the sweep '{folder}' has finished; see its sweep.log")
        folder /= Path(best).name
    file = folder / "model.safetensors"
    weights, metadata = read_weights(file)
    if any(weight.dtype == torch.int8 for weight in weights.values()):
        raise ExportError(f"'{folder}' is an int8 run; export the run that it was quantized from")
    if "reel.preprocessing" not in metadata:
        raise ExportError(f"'{file}' does not say what its model takes, so no run wrote it")
    check_version(file, metadata.get("reel.format_version"))
    config, saved = read_json(folder / "config.json"), read_stored(folder / "preprocessing.json")
    return Run(folder, config, json.loads(metadata["reel.preprocessing"]), saved), weights
