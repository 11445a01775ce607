"""Print what a model gets wrong in tests/data/text: `python tools/everyday.py [MODEL]`."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import corefkit
from corefkit.report import terminal

FOLDER = Path(__file__).parent.parent / "tests" / "data" / "text"


def read_cases(name: str) -> list[dict[str, Any]]:
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))


def category(case: dict[str, Any]) -> str:
    return case["name"].rstrip("0123456789").rstrip("_")


def failures(case: dict[str, Any], result: corefkit.Result) -> Iterator[str]:
    text = case["text"]

    def partners(start: int, end: int) -> list[corefkit.Mention]:
        for chain in result.clusters:
            others = [one for one in chain if (one.start_char, one.end_char) != (start, end)]
            if len(others) < len(chain):
                return others
        return []

    def is_linked(start: int, end: int, word: str | None) -> bool:
        heads = [head_word[one.head_char] for one in partners(start, end)]
        return bool(heads) if word is None else word in heads

    starts = (start for start, _ in result.document.offsets or [])
    head_word = dict(zip(starts, result.words, strict=True))
    for start, end, word in case.get("links", []):
        if not is_linked(start, end, word):
            yield f"{text[start:end]!r} at {start} is not linked to {word!r}"
    for start, end, word in case.get("apart", []):
        if is_linked(start, end, word):
            yield f"{text[start:end]!r} at {start} is linked to {word or 'something'!r}"
    if result.resolved_text() != case.get("resolved", result.resolved_text()):
        yield f"the resolved text is {result.resolved_text()[-200:]!r}"


def report(resolver: corefkit.Resolver, name: str) -> tuple[float, str]:
    """The share of cases that are wholly right, and the failures with a table by category."""
    cases, lines = read_cases(name), []
    right: Counter[str] = Counter()
    for case in cases:
        result = resolver.predict(case["text"])
        wrong = list(failures(case, result))
        right[category(case)] += not wrong
        if wrong:
            shown = " ".join(
                terminal.render(
                    result.document, result.entities, colour=False, heading=False
                ).split()
            )
            lines += [f"{case['name']}: {shown[:300]}", *(f"    {fault}" for fault in wrong)]
    totals = Counter(map(category, cases))
    lines += [
        f"{kind:<16}{right[kind]:>3} of {total}" for kind, total in totals.items() if total > 1
    ]
    lines.append(f"{name}.json: {right.total()} of {len(cases)} right")
    return right.total() / len(cases), "\n".join(lines)


if __name__ == "__main__":
    chosen = corefkit.load(*sys.argv[1:2])
    print(*(report(chosen, name)[1] for name in ("cases", "everyday")), sep="\n\n")
