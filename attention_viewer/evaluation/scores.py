"""The outcome of an evaluation, as data and as a table."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

MEASURES = {
    "nss": "NSS",
    "paper_nss": "NSS (30 px)",
    "auc": "AUC",
    "shuffled_auc": "sAUC",
    "cc": "CC",
    "sim": "SIM",
    "kl": "KL",
    "information_gain": "IG",
}
CENTRE = "centre baseline"
VIEWERS = "other viewers"

Scores = dict[str, dict[str, float]]
"""By model, then by measure. A measure that cannot be taken is absent."""

_RESAMPLES = 2000
_SAME_SCORE = 0.005


class Estimate(msgspec.Struct, frozen=True):
    """A mean over stimuli and its 95% bootstrap interval, which a single stimulus does not have."""

    mean: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, values: Sequence[float]) -> "Estimate":
        if len(values) == 1:
            return cls(values[0])
        draws = np.random.default_rng(0).choice(values, (_RESAMPLES, len(values))).mean(axis=1)
        return cls(float(np.mean(values)), *np.quantile(draws, [0.025, 0.975]).tolist())

    def __str__(self) -> str:
        return f"{self.mean:.2f}" + ("" if self.low is None else f" [{self.low:.2f}, {self.high:.2f}]")


class Medians(msgspec.Struct, frozen=True):
    """Seconds, and a share of the frame's longer side."""

    fixation_duration: float
    saccade_length: float


class ScoreTable(msgspec.Struct, frozen=True):
    """The results on one kind of media."""

    summary: dict[str, dict[str, Estimate]]
    """By model, then by measure."""
    eye_movements: dict[str, Medians]
    """Of the recorded viewers and of each model's simulated ones."""
    stimuli: dict[str, Scores]


class Evaluation(msgspec.Struct, frozen=True):
    tables: dict[str, ScoreTable]
    """Under "video" and "photos", where there are any."""
    unscored: list[str]
    """The stimuli that have no gaze on a scored frame."""
    version: int = 1

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    def to_markdown(self) -> str:
        parts = []
        for kind, table in self.tables.items():
            rows = [
                [model, *(str(scores.get(measure, "–")) for measure in MEASURES)]
                for model, scores in table.summary.items()
            ]
            parts += [
                f"{kind.capitalize()}: mean over {len(table.stimuli)} stimuli [95% interval]",
                markdown_table(["model", *MEASURES.values()], rows),
            ]
            if table.eye_movements:
                rows = [
                    [
                        who,
                        f"{median.fixation_duration * 1000:.0f} ms",
                        f"{median.saccade_length:.1%} of the frame",
                    ]
                    for who, median in table.eye_movements.items()
                ]
                parts.append(markdown_table(["viewers", "median fixation", "median saccade"], rows))
        if self.unscored:
            parts.append(f"No gaze on a scored frame: {', '.join(self.unscored)}")
        return "\n\n".join(parts)


class HeldOut(NamedTuple):
    """Scores on gaze that the fit did not see. Information gain is in bits over the centre baseline."""

    description: str
    nss_before: float
    nss_after: float
    gain_before: float
    gain_after: float

    @property
    def is_worse(self) -> bool:
        return self.nss_after < self.nss_before - _SAME_SCORE


def held_out_table(rows: Iterable[HeldOut]) -> str:
    header = ["held out", "NSS before", "NSS after", "IG before", "IG after"]
    return markdown_table(header, [[each.description, *(f"{x:.2f}" for x in each[1:])] for each in rows])


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    """Padded, so that it also reads well in a terminal."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
