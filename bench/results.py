"""What the rounds have measured."""

import statistics
from dataclasses import dataclass, field

from contenders import REEL, Record


@dataclass
class Results:
    # By workload and then by contender, a record for each round.
    records: dict[str, dict[str, list[Record]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, workload: str, contender: str, record: Record) -> None:
        self.records.setdefault(workload, {}).setdefault(contender, []).append(record)

    def medians(self, workload: str, metric: str, case: str | None = None) -> dict[str, float]:
        """Each contender's median over the rounds. `case` picks from a metric that holds several."""
        return {
            contender: statistics.median(r[metric] if case is None else r[metric][case] for r in rounds)
            for contender, rounds in self.records.get(workload, {}).items()
            if metric in rounds[0]
        }

    def first(self, workload: str) -> Record:
        """One of reel's records, for what does not change between rounds."""
        return self.records[workload][REEL][0]

    def has_native_bf16(self) -> bool:
        return bool(self.first("peak")["native_bf16"])

    def versions(self) -> dict[str, str]:
        return {
            contender.removesuffix(" bf16").removesuffix(" on AVX2").removesuffix(" untuned"): rounds[0][
                "version"
            ]
            for by_contender in self.records.values()
            for contender, rounds in by_contender.items()
            if "version" in rounds[0]
        }
