"""A run's model between its preprocessing and its answers."""

import math
from pathlib import Path

import torch
from torch import Tensor, nn

from reel_torch.layers import build_model, example_input
from reel_torch.modules import apply, padding_of
from reel_torch.run import ExportError, Run, read_run


def class_dim(output: list[int], labels: list[int]) -> int:
    """Where the classes are in a batch's output: last for a sequence, and first for a signal or an image."""
    fits_first, fits_last = output[2:] == labels, output[1:-1] == labels
    return len(output) - 1 if fits_last and (len(labels) < 2 or not fits_first) else 1


class Predictor(nn.Module):
    """Gives what `reel predict` gives, for inputs as they are stored: pixels from 0 to 255, or tokens.

    `model` is the bare model, whose `state_dict` is the run's model.safetensors.
    """

    def __init__(self, run: Run, model: nn.Module) -> None:
        super().__init__()
        self.run, self.model = run, model
        self.eval()
        inputs, targets = run.inputs, run.targets
        self.task: str = targets["task"]
        self.row_size: int = run.saved["outputs"]
        self.gives_probabilities: bool = run.saved["gives_probabilities"]
        is_one_flag = self.task == "binary" and math.prod(targets["shape"]) == 1
        self.chooses_one_class = is_one_flag or (self.task == "classification" and not targets["shape"])

        count = 2 if is_one_flag else self.row_size if self.task == "classification" else 0
        named = targets["class_names"] if count else []
        self.class_names: list[str] = named + [str(label) for label in range(len(named), count)]
        with torch.no_grad():
            self.class_dim = class_dim(list(model(example_input(run)).shape), targets["shape"])

        per_channel = [1] * len(inputs["shape"])
        per_channel[inputs.get("channel_dim", 0)] = -1
        divisor = inputs.get("divisor", 1)
        constants = {
            "centre": torch.tensor([mean * divisor for mean in inputs.get("mean", [0])]).view(per_channel),
            "gain": torch.tensor([1 / (std * divisor) for std in inputs.get("std", [1])]).view(per_channel),
            "target_mean": torch.tensor(targets["mean"] or [0]),
            "target_std": torch.tensor(targets["std"] or [1]),
        }
        for name, values in constants.items():
            self.register_buffer(name, values.float(), persistent=False)

    def forward(self, x: Tensor, lengths: Tensor | None = None) -> dict[str, Tensor]:
        """`prediction`, `probabilities` unless it predicts numbers, and the model's own `outputs`."""
        self.check(x, lengths)
        outputs = apply(self.model, self.preprocess(x, lengths), lengths)
        return {**self.answers(outputs), "outputs": outputs}

    def check(self, x: Tensor, lengths: Tensor | None) -> None:
        wanted = self.run.inputs["shape"]
        fixed = 1 if self.run.has_free_steps else 0
        if x.dim() != 1 + len(wanted) or list(x.shape[1 + fixed :]) != wanted[fixed:]:
            raise ExportError(
                f"the inputs are {list(x.shape)}, but the model takes samples of {wanted}; put the samples "
                "first, and an image's channels next"
            )
        if lengths is not None and not self.run.has_lengths:
            raise ExportError("the model was trained without lengths; leave them out")

    def preprocess(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        """What `model` takes."""
        if (padding := padding_of(x, lengths)) is not None:
            x = x.masked_fill(padding.view(*padding.shape, *[1] * (x.dim() - 2)), 0)
        return x.long() if "tokens" in self.run.inputs else (x.to(self.gain.dtype) - self.centre) * self.gain

    def answers(self, outputs: Tensor) -> dict[str, Tensor]:
        if self.task == "classification":
            scores = outputs.movedim(self.class_dim, -1)
            scores = scores if self.chooses_one_class else scores.flatten(1, -2)
            return {"prediction": scores.argmax(-1), "probabilities": scores.softmax(-1)}
        rows = outputs.reshape(outputs.size(0), -1, self.row_size)
        if self.task == "regression":
            return {"prediction": (rows * self.target_std + self.target_mean).flatten(1)}
        chances = (rows if self.gives_probabilities else rows.sigmoid()).flatten(1)
        chosen = (chances > 0.5).long()
        if self.chooses_one_class:
            return {"prediction": chosen[:, 0], "probabilities": torch.cat([1 - chances, chances], 1)}
        return {"prediction": chosen, "probabilities": chances}


def load(folder: str | Path) -> Predictor:
    """The module of a run's folder, or of a sweep's best run: on the CPU, in float32 and in eval mode."""
    try:
        run, weights = read_run(Path(folder))
        model = build_model(run)
        model.load_state_dict(weights)
        return Predictor(run, model)
    except KeyError as error:
        raise ExportError(f"the run '{folder}' is damaged: one of its files lacks the key {error}") from error
    except (AssertionError, RuntimeError, TypeError, ValueError) as error:
        raise ExportError(
            f"PyTorch cannot rebuild the model of '{folder}' from its files: {error}"
        ) from error
