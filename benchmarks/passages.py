"""How right a model's edits are on real text: the passages of `corefkit download passages`.

Each passage is resolved as raw text, markup and all. An edit is right if the mention that gave the
name is one of the labelled phrases of the pronoun's entity, or has the same words. Any edit of a
pronoun that has no antecedent, or that a quantifier binds, is wrong.
"""

import argparse
import json
import re
from pathlib import Path

import pandas as pd

import corefkit

DETERMINER = re.compile(r"^(the|an?|this|that|these|those|some|your|my|our|its|their|his|her) ")
JOINER = re.compile(r"\s(and|or|of|&)\s")


def bare(phrase: str) -> str:
    words = re.findall(r"\w+", re.sub(r"['’]s?$", "", phrase.lower()))
    return DETERMINER.sub("", " ".join(words))


def names_phrase(edit: corefkit.Edit, text: str, start: int, end: int) -> bool:
    source = edit.source  # A speaker's label has none.
    if bare(text[start:end]) in (bare(edit.text), source and bare(source.text)):
        return True
    if source is None or not start <= source.head_char < end <= source.end_char + 1:
        return False
    # "Bo" is not "Ada and Bo".
    joiner = JOINER.search(text, start, end)
    return joiner is None or source.start_char < joiner.start()


def judged(resolver: corefkit.Resolver, passage: dict) -> list[dict]:
    """A row for each labelled pronoun."""
    text, result = passage["text"], resolver.predict(passage["text"])
    possible = {edit.start: edit for edit in result.edits(threshold=0)}
    made = {edit.start for edit in result.edits()}
    pronouns = [(span, []) for span in passage["none"] + passage["bound"]]
    pronouns += [(span, one["phrases"]) for one in passage["entities"] for span in one["pronouns"]]
    rows = []
    for (start, _), phrases in pronouns:
        edit, opening = possible.get(start), text[start : start + 2].lower()
        rows.append(
            {
                "kind": passage["kind"],
                "pronoun": {"it": "it", "th": "they"}.get(opening, "he, she"),
                "wanted": bool(phrases),
                "made": start in made,
                "probability": edit.probability if edit else None,
                "right": bool(edit) and any(names_phrase(edit, text, *one) for one in phrases),
            }
        )
    return rows


def figures(rows: pd.DataFrame) -> list[float]:
    wanted, made = rows.wanted.sum(), rows.right[rows.made]
    found = rows.dropna().sort_values("probability", ascending=False).right.cumsum()
    best_f1 = (2 * found / (range(1, len(found) + 1) + wanted)).max()
    return [made.mean(), made.sum() / wanted, best_f1, rows.right[rows.probability >= 0.9].mean()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passages", type=Path, help="such as data/passages/dev.json")
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    resolver, passages = corefkit.load(options.model), json.loads(options.passages.read_bytes())
    table = pd.DataFrame([row for passage in passages for row in judged(resolver, passage)])
    print("| | Pronouns | Precision | Recall | Best F1 | Precision from 0.9 up |")
    print("| --- |" + " ---: |" * 5)
    for name, rows in [("all", table), *table.groupby("pronoun"), *table.groupby("kind")]:
        cells = (f"{100 * share:.1f}" for share in figures(rows))
        print(f"| {name} | {rows.wanted.sum()} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
