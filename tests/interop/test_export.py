"""A run's PyTorch module and its ONNX file give `reel predict`'s answers. REEL names the program."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import export_cases as cases
from export_cases import HEAD, layer

ROOT = Path(__file__).resolve().parents[2]
REEL = os.environ.get("REEL", ROOT / "build/bin/reel")
sys.path.insert(0, str(ROOT / "export"))
import reel_export  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Using padding='same'", "ignore:LSTM with projections")
ROWS = 24


def reel(*arguments):
    return subprocess.run([REEL, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def train(folder, data, command="train", **keys):
    """A few steps, which move the norms' weights and statistics from where they start."""
    usual = {"train": {"steps": 4, "batch_size": 8}, "optimizer": {"type": "adam", "lr": 0.02}, "threads": 1}
    (folder / "config.json").write_text(json.dumps({"data": data, "device": "cpu", **usual, **keys}))
    reel(command, folder / "config.json", "--out", folder / "run")
    return folder / "run"


def train_on_arrays(folder, arrays, normalize=True, **keys):
    np.savez(folder / "train.npz", **{"y": np.arange(ROWS) % 3, **arrays})
    return train(folder, {"type": "arrays", "path": "train.npz", "normalize": normalize}, **keys)


def normal(*shape, seed=0):
    return (2 * np.random.default_rng(seed).normal(size=shape) + 1).astype(np.float32)


class Exported:
    def __init__(self, run):
        self.run, self.module = run, reel_export.load(run)
        reel_export.save_onnx(self.module, run / "model.onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(run / "model.onnx", options)

    def both(self, **inputs):
        """The answers of ONNX Runtime and of PyTorch."""
        names = [output.name for output in self.session.get_outputs()]
        by_onnx = dict(zip(names, self.session.run(None, inputs), strict=True))
        with torch.no_grad():
            by_torch = self.module(**{name: torch.from_numpy(value) for name, value in inputs.items()})
        assert {name: value.shape for name, value in by_torch.items()} == {
            n: v.shape for n, v in by_onnx.items()
        }
        return by_onnx, {name: value.numpy() for name, value in by_torch.items()}

    def check(self, file, inputs, tolerance=2e-5):
        """Compares every column that `reel predict` prints."""
        rows = list(csv.DictReader(io.StringIO(reel("predict", self.run, file))))
        wanted = {
            key: np.array([[cell for name, cell in row.items() if name.startswith(start)] for row in rows])
            for key, start in [("prediction", "prediction"), ("probabilities", "probability")]
        }
        for answers in self.both(**inputs):
            for key, cells in wanted.items():
                if key == "prediction" and answers[key].ndim == 1:
                    assert [self.module.class_names[label] for label in answers[key]] == cells[:, 0].tolist()
                elif cells.size:
                    np.testing.assert_allclose(answers[key], cells.astype(float), tolerance, tolerance)

    def check_arrays(self, **inputs):
        np.savez(file := self.run.with_name("new.npz"), **inputs)
        self.check(file, inputs)


def numbers_from(tmp_path, model, **arrays):
    """A run that predicts numbers, in which no softmax hides a difference."""
    return Exported(train_on_arrays(tmp_path, {"y": normal(ROWS, 3), **arrays}, model=model))


def test_the_cases_have_every_layer():
    def kinds(node):
        items = node.values() if isinstance(node, dict) else node if isinstance(node, list) else []
        own = {node.get("type")} - {None} if isinstance(node, dict) else set()
        return own.union(*map(kinds, items))

    schema = reel("schema")
    listed = next(
        set(found)
        for found in map(json.loads, re.findall(r'"enum": (\[[^\]]*\])', schema))
        if "conv2d" in found
    )
    assert kinds([cases.VECTORS, cases.IMAGES, cases.SEQUENCES, cases.TEXTS]) == listed


@pytest.mark.parametrize("name", [*cases.VECTORS, *cases.IMAGES])
def test_layers(tmp_path, name):
    model, shape = (cases.VECTORS[name], [6]) if name in cases.VECTORS else (cases.IMAGES[name], [2, 11, 10])
    exported = numbers_from(tmp_path, model, x=normal(ROWS, *shape))
    for batch in (1, 5):
        exported.check_arrays(x=normal(batch, *shape, seed=batch))


@pytest.mark.parametrize("name", cases.SEQUENCES)
def test_sequences(tmp_path, name):
    exported = numbers_from(tmp_path, cases.SEQUENCES[name], x=normal(ROWS, 7, 4))
    exported.check_arrays(x=normal(3, 7, 4, seed=1))


@pytest.mark.parametrize("name", cases.SEQUENCES)
def test_padded_sequences(tmp_path, name):
    exported = numbers_from(
        tmp_path, cases.SEQUENCES[name], x=normal(ROWS, 7, 4), lengths=1 + np.arange(ROWS) % 7
    )
    for steps, lengths in [(7, [3, 7, 1]), (6, [2, 4]), (5, [5]), (1, [1, 1])]:
        x = normal(len(lengths), steps, 4, seed=steps)
        x[0, lengths[0] :] = np.nan
        exported.check_arrays(x=x, lengths=np.array(lengths))


def test_batch_norm_without_running_statistics(tmp_path):
    model = [layer("batch_norm2d", track_running_stats=False), *HEAD]
    numbers_from(tmp_path, model, x=normal(ROWS, 2, 3, 4)).check_arrays(x=normal(5, 2, 3, 4, seed=1))


@pytest.mark.parametrize(
    "y", [np.arange(ROWS * 7).reshape(ROWS, 7) % 3, normal(ROWS, 7, 2)], ids=["tags", "numbers"]
)
def test_tokens_with_a_target_at_each_step(tmp_path, y):
    tokens = np.random.default_rng(0).integers(0, 9, (ROWS, 7))
    model = [
        layer("embedding", embedding_dim=4, padding_idx=11),
        layer("gru", hidden_size=5),
        layer("linear"),
    ]
    arrays = {"x": tokens, "y": y, "lengths": 1 + np.arange(ROWS) % 7}
    exported = Exported(train_on_arrays(tmp_path, arrays, normalize=False, model=model))
    exported.check_arrays(x=np.array([[1, 8, -5, 99], [0, 2, 4, 6]]), lengths=np.array([2, 4]))


@pytest.mark.parametrize(
    ("y", "keys"),
    [
        (np.arange(ROWS) % 3, {}),
        (np.arange(ROWS) % 3, {"loss": {"type": "nll"}, "model": [*HEAD, layer("log_softmax")]}),
        (np.arange(ROWS) % 2, {"loss": {"type": "bce_with_logits"}}),
        (normal(ROWS, 3) > 1, {"loss": {"type": "bce"}, "model": [*HEAD, layer("sigmoid")]}),
        (
            np.arange(ROWS * 12).reshape(ROWS, 3, 4) % 5,
            {"model": [layer("conv2d", out_channels=5, kernel_size=1)]},
        ),
    ],
    ids=["classes", "nll", "yes_or_no", "several_flags", "a_class_for_each_pixel"],
)
def test_targets(tmp_path, y, keys):
    run = train_on_arrays(tmp_path, {"x": normal(ROWS, 2, 3, 4), "y": y}, **{"model": HEAD, **keys})
    Exported(run).check_arrays(x=normal(300, 2, 3, 4, seed=1))


def test_autoencoder(tmp_path):
    np.savez(tmp_path / "train.npz", x=normal(ROWS, 2, 3, 4) * np.float32([1, 9]).reshape(2, 1, 1))
    run = train(
        tmp_path, {"type": "arrays", "path": "train.npz", "target": "input", "normalize": True}, model=HEAD
    )
    Exported(run).check_arrays(x=normal(3, 2, 3, 4, seed=1))


@pytest.mark.parametrize("name", cases.TEXTS)
def test_text(tmp_path, name):
    (tmp_path / "text.txt").write_text("the quick brown fox jumps över the lazy dog. " * 20, encoding="utf-8")
    run = train(tmp_path, {"type": "text", "path": "text.txt", "context": 8}, model=cases.TEXTS[name])
    exported = Exported(run)
    vocabulary = json.loads(exported.session.get_modelmeta().custom_metadata_map["reel.preprocessing"])[
        "vocabulary"
    ]
    wanted = reel("generate", run, "--prompt", "öv", "--length", "10", "--temperature", "0")
    for runtime in (0, 1):
        text = "öv"
        for _ in range(10):
            x = np.array([[vocabulary.index(letter) for letter in text[-8:]]])
            text += vocabulary[exported.both(x=x)[runtime]["prediction"][0, -1]]
        assert text == wanted.removesuffix("\n")
    by_onnx, by_torch = exported.both(x=np.arange(16).reshape(2, 8))
    np.testing.assert_allclose(by_onnx["outputs"], by_torch["outputs"], 2e-5, 2e-5)


def write_table(file, rows, separator=","):
    with file.open("w", newline="", encoding="utf-8") as out:
        csv.writer(out, delimiter=separator).writerows([list(rows[0]), *(row.values() for row in rows)])


def table_rows(count):
    start = datetime(2021, 3, 1)
    return [
        {
            "Sent at": start + timedelta(days=20.3 * row),
            "weight": "?" if row % 7 == 0 else round(float(a), 3),
            "route": ["air", "Rail", "straße", "NA"][row % 4],
            "floor": [1, 2, "3+"][row % 3],
            "late": "yes" if b > 1 else "no",
            "price": round(1000 + 50 * float(a + b), 2),
        }
        for row, (a, b) in enumerate(normal(count, 2))
    ]


@pytest.mark.parametrize("target", ["late", "price"])
def test_tables(tmp_path, target):
    write_table(tmp_path / "train.csv", table_rows(60))
    data = {
        "type": "csv",
        "path": "train.csv",
        "target": target,
        "missing": ["?", -999],
        "columns": {"floor": "category"},
    }
    exported = Exported(train(tmp_path, data))
    usual = {"late": "no", "price": 990, "unused": "x"}
    rows = [
        {"ROUTE": "STRASSE.", "sent_at": "1969-05-02", "weight": 1.5, "floor": 2.0, **usual},
        {"ROUTE": "sea", "sent_at": datetime(2022, 1, 31, 13, 45), "weight": -999, "floor": "3+", **usual},
        {"ROUTE": " rail", "sent_at": "2022-01-31T13:45:00+02:00", "weight": "?", "floor": None, **usual},
        {"ROUTE": None, "sent_at": None, "weight": float("nan"), "floor": 1, **usual},
    ]
    write_table(file := tmp_path / "new.csv", rows)
    exported.check(file, {"x": reel_export.encode_rows(exported.module, rows)})
    with file.open(encoding="utf-8") as lines:
        exported.check(file, {"x": reel_export.encode_rows(exported.module, csv.DictReader(lines))})

    for change, words in [
        ({"weight": "1,5"}, "'1,5' for \"weight\""),
        ({"sent_at": "1/2/24"}, "give a date"),
    ]:
        with pytest.raises(reel_export.ExportError, match=words):
            reel_export.encode_rows(exported.module, [rows[0] | change])
    with pytest.raises(reel_export.ExportError, match='no "Sent at"'):
        reel_export.encode_rows(exported.module, [usual])


def test_a_table_with_decimal_commas(tmp_path):
    rows = [{"a": f"{a:.2f}".replace(".", ","), "y": row % 2} for row, a in enumerate(normal(ROWS))]
    write_table(file := tmp_path / "train.csv", rows, ";")
    exported = Exported(train(tmp_path, {"type": "csv", "path": "train.csv", "target": "y"}))
    exported.check(file, {"x": reel_export.encode_rows(exported.module, rows)})
    with pytest.raises(reel_export.ExportError, match="thousands"):
        reel_export.encode_rows(exported.module, [{"a": "1.234"}])


@pytest.mark.parametrize(("fit", "channels"), [("stretch", 3), ("crop", 1)])
def test_image_files(tmp_path, fit, channels):
    files = [tmp_path / f"photos/{'ab'[number % 2]}/{number:02}.png" for number in range(ROWS)]
    for number, file in enumerate(files):
        file.parent.mkdir(parents=True, exist_ok=True)
        pixels = np.random.default_rng(number).integers(0, 256, (9 + number, 25 - number // 2, 3), np.uint8)
        Image.fromarray(pixels // (1 + number % 2)).save(file)
    data = {
        "type": "image_folder",
        "path": "photos",
        "size": [6, 8],
        "fit": fit,
        "channels": channels,
        "normalize": True,
    }
    exported = Exported(train(tmp_path, data, model=HEAD))
    exported.check_arrays(x=np.random.default_rng(0).integers(0, 256, (3, channels, 6, 8)).astype(np.float32))

    # Pillow's resizing and its gray may each round a pixel the other way.
    (tmp_path / "pixels").mkdir()
    data |= {"path": "../photos", "normalize": False}
    run = train(tmp_path / "pixels", data, model=[layer("identity"), *HEAD])
    reel("predict", run, tmp_path / "photos", "--layer", "0", "--out", tmp_path / "pixels.npy")
    errors = reel_export.read_images(exported.module, sorted(files)) - np.rint(
        255 * np.load(tmp_path / "pixels.npy")
    )
    assert np.abs(errors).max() <= 1


def test_the_command_exports_a_sweeps_best_run(tmp_path):
    sweep = train(tmp_path, {"type": "spirals", "points": 60}, "sweep", sweep={"optimizer.lr": [1e-5, 0.01]})
    subprocess.run([sys.executable, ROOT / "export/reel_export.py", sweep], check=True)
    written = (sweep / "model.onnx").read_bytes()
    Exported(sweep).check_arrays(x=normal(4, 2))
    assert (sweep / "model.onnx").read_bytes() == written


def test_the_module_can_train_on(tmp_path):
    run = train_on_arrays(tmp_path, {"x": normal(ROWS, 6)}, model=cases.VECTORS["containers"])
    state = torch.get_rng_state()
    module = reel_export.load(run)
    assert torch.equal(torch.get_rng_state(), state)
    assert module.model.state_dict().keys() == load_file(run / "model.safetensors").keys()
    module.train()(torch.from_numpy(normal(4, 6)))["outputs"].square().sum().backward()
    assert all(parameter.grad is not None for parameter in module.parameters())
    before = {name: value.clone() for name, value in module.state_dict().items()}
    reel_export.save_onnx(module, tmp_path / "tuned.onnx")
    assert module.model.training
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)


def test_refusals(tmp_path):
    def refused(words, action=lambda: reel_export.load(run)):
        with pytest.raises(reel_export.ExportError, match=re.escape(words)):
            action()

    def rewrite(name, **changes):
        (run / name).write_text(json.dumps(json.loads((run / name).read_text()) | changes))

    run = train_on_arrays(tmp_path, {"x": normal(ROWS, 6)}, model=[layer("linear")])
    module = reel_export.load(run)
    refused("samples of [6]", lambda: module(torch.zeros(6)))
    refused("without lengths", lambda: module(torch.zeros(1, 6), torch.ones(1)))
    refused("not trained on a table", lambda: reel_export.encode_rows(module, []))
    refused("not trained on images", lambda: reel_export.read_images(module, []))
    refused("does not end in .onnx", lambda: reel_export.save_onnx(module, run / "model.safetensors"))
    refused("cannot write", lambda: reel_export.save_onnx(module, tmp_path / "none/model.onnx"))
    refused("a run that has finished", lambda: reel_export.load(tmp_path))

    rewrite("config.json", model=[layer("linear", out_features=4, bias=True)])
    refused("size mismatch for 0.weight")
    rewrite("config.json", model=[layer("residual", layers=[layer("relu"), layer("my_layer")])])
    refused('model[0].layers[1]: the layer "my_layer"')
    rewrite("preprocessing.json", format_version=2)
    refused("format version 2")
    with safe_open(run / "model.safetensors", "pt") as stored:
        metadata = stored.metadata()
    save_file({"0.weight": torch.zeros(3, 6, dtype=torch.int8)}, run / "model.safetensors", metadata)
    refused("int8 run")
    (run / "model.safetensors").write_bytes(b"cut short")
    refused("cannot read")
