"""From a table's rows to the model's inputs, by the run's preprocessing.json."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime

import numpy as np

from reel_torch.predictor import Predictor
from reel_torch.run import ExportError, Json

MISSING = ("NA", "N/A", "#N/A", "#NA", "<NA>", "NaN", "-NaN", "NULL", "\\N")
PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
SECONDS_A_DAY = 86400


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def column_key(name: str) -> str:
    return folded(re.sub("[_-]", " ", name))


def category_key(cell: str) -> str:
    key = re.sub(r"(?<=[^\x00-`])\.$", "", folded(cell))  # a full stop after a letter
    return str(int(float(key))) if re.fullmatch(r"-?\d{1,15}(\.0*)?", key) else key


def finder(names: Iterable[str], key_of: Callable[[str], str]) -> Callable[[str], str | None]:
    """Finds a name as it is written, or else the only one with its key."""
    exact = set(names)
    by_key: dict[str, str | None] = {}
    for name in exact:
        by_key[key_of(name)] = None if key_of(name) in by_key else name
    return lambda wanted: wanted if wanted in exact else by_key.get(key_of(wanted))


def listed(value: object) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [] if value is None else [value])]


class Column:
    """Encodes one column's cells."""

    def __init__(self, saved: Json, reading: Json) -> None:
        self.saved = saved
        self.name: str = saved["name"]
        self.has_decimal_comma = reading.get("decimal") == ","
        missing = listed(reading.get("missing"))
        self.missing_words = {"", *map(folded, [*MISSING, *missing])}
        self.missing_words -= set(map(folded, listed(reading.get("not_missing"))))
        self.missing_numbers = {float(word) for word in missing if PLAIN_NUMBER.fullmatch(word)}
        self.find_category = finder(saved.get("categories", []), category_key)

    def encode(self, cell: object) -> list[float]:
        text = "" if cell is None else str(cell).strip()
        if (
            isinstance(cell, str)
            and self.has_decimal_comma
            and re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", text)
        ):
            # A point may mark thousands here, so it becomes a comma, which `read` refuses.
            text = text.translate(str.maketrans(",.", ".,"))
        is_missing = folded(text) in self.missing_words
        if self.saved["kind"] == "category":
            found = None if is_missing else self.find_category(str(cell).strip()) or self.find_category(text)
            return [float(category == found) for category in self.saved["categories"]]

        cycles = self.saved.get("cycles", [])
        value = None if is_missing or text in ("None", "NaT") else self.read(text, cell)
        if value is None:
            return [self.saved["fill"], *[0.0] * (2 * len(cycles))]
        waves = [
            wave(math.tau * (value % period) / period) for period in cycles for wave in (math.sin, math.cos)
        ]
        return [(value - self.saved["mean"]) / self.saved["std"], *waves]

    def read(self, text: str, cell: object) -> float | None:
        if self.saved["kind"] == "date":
            try:
                moment = datetime.fromisoformat(text)
            except ValueError:
                raise self.refusal(cell, 'a date, or text such as "2024-01-31 13:45"') from None
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() / SECONDS_A_DAY
        if not PLAIN_NUMBER.fullmatch(text) or not math.isfinite(number := float(text)):
            raise self.refusal(cell, "a finite number, without a unit or marks for thousands")
        return None if number in self.missing_numbers else number

    def refusal(self, cell: object, wanted: str) -> ExportError:
        return ExportError(f'a row has {cell!r} for "{self.name}"; give {wanted}, or None if it is missing')


def encode_rows(predictor: Predictor, rows: Iterable[Mapping[str, object]]) -> np.ndarray:
    """float32 [rows, inputs], for a run on a table. A row maps the columns' names to their cells."""
    encoding = predictor.run.encoding
    if encoding.get("type") != "table":
        raise ExportError("the model was not trained on a table, so it takes no rows; give it an array")
    columns = [Column(saved, encoding["reading"]) for saved in encoding["columns"]]
    encoded = []
    for row in rows:
        find = finder((name for name in row if isinstance(name, str)), column_key)
        inputs = []
        for column in columns:
            if (name := find(column.name)) is None:
                raise ExportError(f'a row has no "{column.name}", which the model takes; it has {list(row)}')
            inputs += column.encode(row[name])
        encoded.append(inputs)
    return np.array(encoded, np.float32).reshape(-1, *predictor.run.inputs["shape"])
