"""What `CorefSplitter` is worth: whether a chunk names what it speaks of, and whether wrongly.

The file is a list of passages, each with its `text`, its `entities` (their `pronouns` and `phrases`
as ranges of characters) and the pronouns that have `none` or are `bound`.
A chunk stands alone if each entity that it has
a pronoun of has a phrase there too, or gains one. A name that a chunk gains is right if it comes
from a phrase of the pronoun's entity, or has the same head word as one.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from langchain_text_splitters import RecursiveCharacterTextSplitter

import corefkit
from corefkit.langchain import CorefSplitter


def is_right(edit: corefkit.Edit, entity: dict[str, Any] | None, text: str) -> bool:
    if entity is None or (source := edit.source) is None:
        return False
    head = text[source.head_char : source.end_char].split()[0].strip(",.").lower()
    head = head.removesuffix("'s").removesuffix("’s")
    return any(
        start <= source.head_char < end or text[start:end].lower().split()[-1] == head
        for start, end in entity["phrases"]
    )


def verdicts(
    passage: dict[str, Any], result: corefkit.Result, span: tuple[int, int], threshold: float | None
) -> Iterator[str]:
    def inside(ranges: list[list[int]]) -> bool:
        return any(span[0] <= start and end <= span[1] for start, end in ranges)

    entities = passage["entities"]
    owner = {start: one for one in entities for start, _ in one["pronouns"]}
    owner |= {start: None for start, _ in passage["none"] + passage["bound"]}
    # The other edits are of verbs, and of pronouns that the labels leave open.
    edits = [edit for edit in result.edits(threshold, span=span) if edit.start in owner]
    right = [edit for edit in edits if is_right(edit, owner[edit.start], result.text)]
    gained = [owner[edit.start] for edit in right]
    unnamed = [one for one in entities if inside(one["pronouns"]) and not inside(one["phrases"])]
    yield "chunks"
    yield from ["before"] * (not unnamed)
    yield from ["after"] * all(one in gained for one in unnamed)
    yield from ["needy"] * bool(unnamed)
    yield from ["helped"] * any(one in gained for one in unnamed)
    yield from ["wrong"] * (len(right) < len(edits))
    yield from ["needy and wrong"] * (bool(unnamed) and len(right) < len(edits))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passages", type=Path)
    parser.add_argument("--model", default="accurate")
    parser.add_argument("--size", type=int, nargs="+", default=[200, 500], help="in characters")
    arguments = parser.parse_args()
    passages = json.loads(arguments.passages.read_text(encoding="utf-8"))
    resolver = corefkit.load(arguments.model)
    results = list(resolver.pipe(passage["text"] for passage in passages))
    print("| Size | Threshold | Chunks | Stand alone before | After | Gain a wrong name ", end="")
    print("| With an unnamed entity | Of those, gain its name | Or a wrong one |")
    print("| ---: " * 9 + "|")
    for size in arguments.size:
        inner = RecursiveCharacterTextSplitter(chunk_size=size, chunk_overlap=0)
        splitter = CorefSplitter(inner, resolver)
        for threshold in (None, 0.8):
            counts = Counter[str]()
            for passage, result in zip(passages, results, strict=True):
                for chunk in splitter.chunks(result, {}):
                    span = chunk.metadata["start_index"], chunk.metadata["end_index"]
                    counts.update(verdicts(passage, result, span, threshold))
            chunks, needy = counts["chunks"], counts["needy"]
            of_all = [f"{100 * counts[one] / chunks:.1f}" for one in ("before", "after", "wrong")]
            of_needy = [f"{100 * counts[one] / needy:.1f}" for one in ("helped", "needy and wrong")]
            cells = [size, threshold or "Its own", chunks, *of_all, needy, *of_needy]
            print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    main()
