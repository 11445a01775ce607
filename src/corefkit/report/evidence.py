"""Explanations as the pages' scripts take them, to draw a table of the evidence."""

import math
from operator import itemgetter
from typing import Any

from corefkit.features.registry import FEATURES
from corefkit.report.reasons import WORDING
from corefkit.systems.explanation import Explanation


def descriptions() -> dict[str, str]:
    return WORDING["columns"] | {name: one.description for name, one in FEATURES.items()}


class Tables:
    """Every link has a row for every feature, so names and values are sent once, and numbered."""

    def __init__(self) -> None:
        self._features: dict[tuple[str, ...], int] = {}
        self._values: dict[tuple[type, Any], int] = {}

    def encode(self, why: Explanation) -> dict[str, Any]:
        """Contributions are in hundredths."""
        rows, known = sorted(why.evidence, key=itemgetter(0)), self._values
        values = ((type(value), value if value == value else None) for _, value, _ in rows)
        return {
            "score": None if why.score is None else f"{why.score:.3f}",
            "reason": why.reason,
            "path": why.path,
            "features": self._features.setdefault(tuple(r[0] for r in rows), len(self._features)),
            "values": [known.setdefault(value, len(known)) for value in values],
            "shares": [_hundredths(share) for _, _, share in rows],
            "baseline": _hundredths(why.baseline),
        }

    def shared(self) -> dict[str, Any]:
        """What the numbers stand for."""
        return {"features": list(self._features), "values": [_shown(v) for _, v in self._values]}


def _hundredths(number: float | None) -> int | None:
    return round(100 * number) if number is not None and math.isfinite(number) else None


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return {"True": "yes", "False": "no", "None": "none"}.get(str(value), str(value))
