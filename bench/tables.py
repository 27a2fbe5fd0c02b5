"""Tables of times and ratios, in Markdown."""

import math
import statistics
from dataclasses import dataclass

from contenders import REEL


@dataclass(frozen=True)
class Row:
    name: str
    values: dict[str, float]  # by contender
    reel_gflops: float | None = None


def table(title: str, rows: list[Row], peak: float, higher_is_faster: bool = False) -> str:
    if not rows:
        return ""
    contenders = list(dict.fromkeys(contender for row in rows for contender in row.values))
    columns = {title: [row.name for row in rows]}
    columns |= {name: [figure(row.values.get(name)) for row in rows] for name in contenders}
    ratios = [speed_ratio(row, higher_is_faster) for row in rows]
    columns["reel's speed over the fastest peer's"] = [f"{ratio:.2f}" if ratio else "" for ratio in ratios]
    columns["reel's share of peak"] = [f"{r.reel_gflops / peak:.0%}" if r.reel_gflops else "" for r in rows]
    summary = summarize({row.name: ratio for row, ratio in zip(rows, ratios, strict=True) if ratio})
    return markdown(columns) + summary


def summarize(ratios: dict[str, float]) -> str:
    """A paragraph to follow a table of several ratios."""
    if len(ratios) < 2:
        return ""
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    return f"\n\nGeometric mean of the ratios: {mean:.2f}. Lowest: {ratios[worst]:.2f} ({worst})."


def markdown(columns: dict[str, list[str]]) -> str:
    """A table of the columns that are not empty, by their headings."""
    columns = {heading: cells for heading, cells in columns.items() if any(cells)}
    lines = [list(columns), ["---", *["---:"] * (len(columns) - 1)], *zip(*columns.values(), strict=True)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def speed_ratio(row: Row, higher_is_faster: bool) -> float | None:
    own = row.values[REEL]
    peers = [value for contender, value in row.values.items() if contender != REEL]
    if not peers:
        return None
    return own / max(peers) if higher_is_faster else min(peers) / own


def figure(value: float | None) -> str:
    """At least three significant digits, and never an exponent."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}" if value else ""
