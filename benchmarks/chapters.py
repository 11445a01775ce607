"""Who is who across a book's parts, and who says each quotation.

The folder is that of `novels.py`. Each novel is cut into parts of about 15,000 characters, which
are resolved apart, with singletons. The places where a character is named are scored by B³ over
the ids of `entity_table`. A quotation is judged if the key says who its "I" is. Its speaker is
right if most of the key's names in that entity are the character's, wrong if they are another's,
and unnamed if it has none, as with a narrator's "I".
"""

import argparse
import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import mean

from novels import part_starts

import corefkit

COLUMNS = ("Names, B³ F1", "Its precision", "Right speaker", "Wrong", "Unnamed", "None")
Key = dict[str, list[tuple[int, int, str]]]


def parts_of(text: str) -> list[str]:
    return [text[start:end] for start, end in pairwise([*part_starts(text), len(text)])]


def shifts(results: list[corefkit.Result]) -> list[int]:
    return list(accumulate((len(result.text) for result in results), initial=0))


def named_ids(results: list[corefkit.Result], key: Key) -> list[tuple[Hashable, str]]:
    """For each place where a character is named, the id that it got and the character."""
    starts, table = shifts(results), corefkit.entity_table(results)
    # Of two mentions with one head the shorter decides, so "Ada and Eve" does not stand for "Ada".
    mentions = sorted(
        (one.start - one.end, starts[row.document] + one.head_char, row.id)
        for row in table.itertuples()
        for one in results[row.document].clusters[row.entity]
    )
    id_at = {head: number for _, head, number in mentions}
    return [
        (next((id_at[at] for at in range(end - 1, start - 2, -1) if at in id_at), -1 - start), who)
        for start, end, who in key["names"]
    ]


def names(results: list[corefkit.Result], key: Key) -> list[float]:
    named = named_ids(results, key)
    both, found, true = Counter(named), *map(Counter, zip(*named, strict=True))
    precision = mean(both[one] / found[one[0]] for one in named)
    recall = mean(both[one] / true[one[1]] for one in named)
    return [2 * precision * recall / (precision + recall), precision]


def speakers(results: list[corefkit.Result], key: Key) -> list[float]:
    named = {at: who for start, end, who in key["names"] for at in range(start, end)}
    spoken, verdicts = sorted(key["speakers"]), Counter[str]()
    for shift, result in zip(shifts(results), results, strict=False):
        for one in result.quotations:
            first, last = (
                bisect_left(spoken, [shift + at]) for at in (one.start_char, one.end_char)
            )
            if first == last:
                continue
            heads = (shift + mention.head_char for mention in getattr(one.speaker, "mentions", ()))
            votes = Counter(named[head] for head in heads if head in named)
            if votes:
                verdicts[
                    "right" if votes.most_common(1)[0][0] == spoken[first][2] else "wrong"
                ] += 1
            else:
                verdicts["unnamed" if one.speaker else "none"] += 1
    return [verdicts[one] / verdicts.total() for one in ("right", "wrong", "unnamed", "none")]


def report(rows: dict[str, list[float]]) -> None:
    rows = rows | {"Mean": [mean(column) for column in zip(*rows.values(), strict=True)]}
    print("| Novel |", " | ".join(COLUMNS), "|\n| --- |" + " ---: |" * len(COLUMNS))
    for name, row in rows.items():
        print(f"| {name} |", " | ".join(f"{100 * value:.1f}" for value in row), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    resolver, rows = corefkit.load(arguments.model), {}
    for path in sorted(arguments.folder.glob("*.txt")):
        key = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
        results = list(resolver.pipe(parts_of(path.read_text(encoding="utf-8")), singletons=True))
        rows[path.stem] = names(results, key) + speakers(results, key)
    if not rows:
        parser.error(f"{arguments.folder} has no .txt files")
    report(rows)


if __name__ == "__main__":
    main()
