"""Whether a model keeps a whole novel's people apart, and each of them in one piece.

The folder holds each novel as NAME.txt with a key NAME.json. The key's `names` lists the places
where a character is named, and its `speakers` each quoted "I", "me" or "myself" with who says it,
both as [start character, end character, character's name]. Its `genders` gives "M" or "F" for each
character. A "he" or a "she" is placed if its chain is a character of its gender, and misgendered
if its chain is a character of the other.
"""

import argparse
import json
import re
from bisect import bisect
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import mean
from typing import Any

import corefkit

COLUMNS = (
    "Names, B³ F1",
    "Its precision",
    "Right speaker",
    "Wrong speaker",
    "Placed",
    "Misgendered",
)
GENDERED = re.compile(r"\b(?:(?P<M>he|him|his|himself)|(?P<F>she|her|hers|herself))\b", re.I)
CHAPTER = 15_000
"""The least length of a part, in characters."""


def part_starts(text: str) -> list[int]:
    """Where to cut a book, between paragraphs, into parts as long as a chapter or a short story."""
    starts = [0]
    while (start := text.find("\n\n", starts[-1] + CHAPTER)) > 0:
        starts.append(start)
    return starts


def chains_by_head(resolver: corefkit.Resolver, text: str, starts: list[int]) -> dict[int, int]:
    """Resolve each part alone. Gives a chain number for the place of each mention's head."""
    chains = [
        (start, chain)
        for start, end in pairwise([*starts, len(text)])
        for chain in resolver.predict(text[start:end]).clusters
    ]
    # Of two mentions with one head the shorter decides, so "Ada and Eve" does not stand for "Ada".
    longest_first = sorted(
        (mention.start - mention.end, start + mention.head_char, number)
        for number, (start, chain) in enumerate(chains)
        for mention in chain
    )
    return {head: number for _, head, number in longest_first}


def measure(
    resolver: corefkit.Resolver, text: str, key: dict[str, Any], starts: list[int]
) -> list[float]:
    chain_of_head = chains_by_head(resolver, text, starts)

    def chain_at(start: int, end: int) -> int:
        """The chain with a head in this place, or else a number of its own."""
        heads = [at for at in range(start - 1, end) if at in chain_of_head]
        return chain_of_head[heads[-1]] if heads else -1 - start

    named = [(chain_at(start, end), who, bisect(starts, start)) for start, end, who in key["names"]]
    names_in: dict[int, Counter[str]] = defaultdict(Counter)
    for chain, who, _ in named:
        names_in[chain][who] += 1
    places = Counter((who, part) for _, who, part in named)
    precision = mean(names_in[chain][who] / names_in[chain].total() for chain, who, _ in named)
    recall = mean(names_in[chain][who] / places[who, part] for chain, who, part in named)
    # A chain is taken for the character whom most of its names name.
    character = {chain: names.most_common(1)[0][0] for chain, names in names_in.items()}
    speakers = [(character.get(chain_at(start, end)), who) for start, end, who in key["speakers"]]
    genders = [
        (key["genders"].get(character.get(chain_at(*pronoun.span()))), pronoun.lastgroup)
        for pronoun in GENDERED.finditer(text)
    ]
    f1 = 2 * precision * recall / (precision + recall)
    return [f1, precision, *right_and_wrong(speakers), *right_and_wrong(genders)]


def right_and_wrong(answers: list[tuple[str | None, str | None]]) -> tuple[float, float]:
    """The shares of right and of wrong answers. The rest are the places with no answer."""
    verdicts = Counter(found == true for found, true in answers if found)
    return verdicts[True] / len(answers), verdicts[False] / len(answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--linker", help="in place of the model's own")
    parser.add_argument("--parts", action="store_true", help="resolve a chapter's length at a time")
    arguments = parser.parse_args()
    settings = {"linker": arguments.linker} if arguments.linker else {}
    resolver, rows = corefkit.load(arguments.model, **settings), {}
    for path in sorted(arguments.folder.glob("*.txt")):
        key = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
        text = path.read_text(encoding="utf-8")
        starts = part_starts(text) if arguments.parts else [0]
        rows[path.stem] = measure(resolver, text, key, starts)
    if not rows:
        parser.error(f"{arguments.folder} has no .txt files")
    rows["Mean"] = [mean(column) for column in zip(*rows.values(), strict=True)]
    print("| Novel |", " | ".join(COLUMNS), "|\n| --- |" + " ---: |" * len(COLUMNS))
    for name, row in rows.items():
        print(f"| {name} |", " | ".join(f"{100 * value:.1f}" for value in row), "|")


if __name__ == "__main__":
    main()
