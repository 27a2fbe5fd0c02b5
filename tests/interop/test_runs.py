"""scikit-learn agrees with a run's metrics, TensorBoard reads its curves, and the schema fits its configs.

REEL names the program.
"""

import csv
import io
import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from sklearn import metrics
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

ROOT = Path(__file__).resolve().parents[2]
REEL = os.environ.get("REEL", ROOT / "build/bin/reel")
TARGETS = ["kind", "sign", "big", "price", "cost"]


def reel(*arguments):
    return subprocess.run([REEL, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def write_table(file, rows, seed):
    random = np.random.default_rng(seed)
    a, b, noise, other = random.normal(size=(4, rows))
    table = {
        "a": a,
        "b": b,
        "kind": np.array(["ant", "bee", "cow", "doe"])[np.digitize(a + noise / 2, [-1.5, 0, 0.7])],
        "sign": (b + noise > 0.8).astype(int),
        "big": (a * b + other / 2 > 0).astype(int),
        "price": 1e5 + 2e4 * (a + noise / 3),
        "cost": b * b + other / 4,
    }
    with file.open("w", newline="") as out:
        csv.writer(out).writerows([list(table), *zip(*table.values(), strict=True)])
    return table


class Run:
    def __init__(self, folder, target, **keys):
        self.folder, test = folder / "run", folder / "test.csv"
        self.trained_on, self.truth = write_table(folder / "train.csv", 500, 0), write_table(test, 300, 1)
        ignore = [name for name in TARGETS if name not in target]
        data = {"type": "csv", "path": "train.csv", "target": target, "ignore": ignore}
        config = {"data": data, "train": {"epochs": 8, "log_every": 10}, **keys}
        (folder / "config.json").write_text(json.dumps(config))
        reel("train", folder / "config.json", "--out", self.folder)
        self.metrics = json.loads(reel("test", self.folder, test))
        rows = list(csv.DictReader(io.StringIO(reel("predict", self.folder, test))))
        self.predicted = {name: np.array([row[name] for row in rows]) for name in rows[0]}

    def numbers(self, prefix, names):
        return np.stack([self.predicted[f"{prefix}_{name}"].astype(float) for name in names], axis=1)


def check(got, **wanted):
    assert {name: got[name] for name in wanted} == pytest.approx(wanted, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize(
    ("target", "loss"), [("kind", "cross_entropy"), ("sign", "cross_entropy"), ("sign", "bce_with_logits")]
)
def test_classes(tmp_path, target, loss):
    run = Run(tmp_path, [target], loss={"type": loss})
    truth, guess = run.truth[target].astype(str), run.predicted["prediction"]
    names = list(run.metrics["per_class"])
    chances = run.numbers("probability", names)
    assert run.metrics["confusion_matrix"] == metrics.confusion_matrix(truth, guess).tolist()
    check(run.metrics, loss=metrics.log_loss(truth, chances / chances.sum(axis=1, keepdims=True)))

    values, counts = np.unique(run.trained_on[target].astype(str), return_counts=True)
    blind = np.full(len(truth), values[counts.argmax()]), np.full_like(chances, 1 / len(names))
    for got, (labels, scores) in [(run.metrics, (guess, chances)), (run.metrics["baselines"], blind)]:
        each = metrics.precision_recall_fscore_support(truth, labels, average=None, zero_division=0)
        for name, precision, recall, f1, support in zip(names, *each, strict=True):
            check(got["per_class"][name], precision=precision, recall=recall, f1=f1, support=support)
        check(
            got,
            accuracy=metrics.accuracy_score(truth, labels),
            balanced_accuracy=metrics.balanced_accuracy_score(truth, labels),
            f1=each[2][1] if len(names) == 2 else metrics.f1_score(truth, labels, average="macro"),
            auc=metrics.roc_auc_score(truth, scores[:, 1] if len(names) == 2 else scores, multi_class="ovr"),
        )


def test_several_labels(tmp_path):
    names = ["sign", "big"]
    run = Run(tmp_path, names)
    truth, guess = np.stack([run.truth[name] for name in names], axis=1), run.numbers("prediction", names)
    check(
        run.metrics,
        accuracy=1 - metrics.hamming_loss(truth, guess),
        f1=metrics.f1_score(truth, guess, average="macro"),
        auc=metrics.roc_auc_score(truth, run.numbers("probability", names)),
    )


@pytest.mark.parametrize("names", [["price"], ["price", "cost"]])
def test_numbers(tmp_path, names):
    run = Run(tmp_path, names)
    truth = np.stack([run.truth[name] for name in names], axis=1)
    guess = run.numbers("prediction", names) if len(names) > 1 else run.predicted["prediction"].astype(float)
    mean = json.loads((run.folder / "preprocessing.json").read_text())["targets"]["mean"]
    for got, numbers in [
        (run.metrics, guess),
        (run.metrics["baselines"], np.broadcast_to(mean, truth.shape)),
    ]:
        check(
            got,
            rmse=np.sqrt(metrics.mean_squared_error(truth, numbers)),
            mae=metrics.mean_absolute_error(truth, numbers),
            r2=metrics.r2_score(truth, numbers),
        )


def test_tensorboard_has_each_record_once_after_resuming(tmp_path):
    run = Run(tmp_path, ["kind"], precision="fp16", schedule={"type": "cosine"})
    reel("train", tmp_path / "config.json", "--out", run.folder, "--resume", "--set", "train.epochs=12")
    wanted = {}
    for line in (run.folder / "metrics.jsonl").read_text().splitlines():
        record = json.loads(line)
        for name in record.keys() - {"step", "epoch", "split"}:
            wanted.setdefault(f"{record['split']}/{name}", []).append(
                (record["step"], np.float32(record[name]))
            )
    events = EventAccumulator(str(run.folder / "tensorboard")).Reload()
    assert {"train/loss", "train/lr", "train/scale", "validation/accuracy"} <= wanted.keys()
    assert {
        tag: [(at.step, at.value) for at in events.Scalars(tag)] for tag in events.Tags()["scalars"]
    } == wanted


def test_schema_takes_good_configs_and_no_bad_ones(tmp_path):
    schema = json.loads(reel("schema"))
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    for file in [*ROOT.glob("configs/*.json"), Run(tmp_path, ["kind"]).folder / "config.json"]:
        if file.name != "config.schema.json":
            validator.validate(json.loads(re.sub(r"(?m)(^| )//.*", "", file.read_text())))
    data = {"type": "spirals"}
    nested = {"type": "residual", "layers": [{"type": "linear", "out_features": 0}]}
    for bad in [
        {},
        {"data": {"type": "csv"}},
        {"data": data, "epochs": 1},
        {"data": data, "optimizer": {"type": "sgd", "betas": [0, 0]}},
        {"data": data, "model": [{"type": "linaer"}]},
        {"data": data, "model": [{"out_features": 1}]},
        {"data": data, "model": [nested]},
    ]:
        assert not validator.is_valid(bad), bad
