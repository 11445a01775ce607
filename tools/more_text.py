"""More text for a model to label: Wikinews articles from TNE, and passages of books.

TNE's annotators (Elazar et al. 2022) chained its base noun phrases, but no "it" and no possessive.
Where they spoke, their word replaces the model's.
"""

import gzip
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pooch

from corefkit.document import Chains, Document, Span
from corefkit.mentions import Determiner, Mentions, Role
from corefkit.mentions.arcs import chains_of
from corefkit.progress import track
from corefkit.resolver.request import words_in
from corefkit.syntax.pipeline import load_pipeline
from corefkit.syntax.text import tokenise, with_sentences
from corefkit.systems import Resolution, System

_PASSAGES_A_BOOK = 6
_WORDS_A_PASSAGE = 1200
_WORDS_A_RUN = 10
_MOST_SHARED_RUNS = 10
"""A text that shares more runs of words than this with held-out data is taken for a copy."""


_DEFINITE = (Determiner.DEFINITE, Determiner.DEMONSTRATIVE, Determiner.POSSESSIVE)


class Text(NamedTuple):
    text: str
    chains: list[list[Span]]
    """TNE's, in characters. A book has none."""


def texts(folder: Path) -> Iterator[Text]:
    """The files are those in `more_text.txt`. Any that the folder lacks is fetched into it."""
    address = os.environ.get("COREFKIT_DATA_URL", "https://raw.githubusercontent.com")
    store = pooch.create(folder, f"{address.rstrip('/')}/")
    store.load_registry(Path(__file__).with_suffix(".txt"))
    for path in map(Path, map(store.fetch, store.registry)):
        if path.suffix == ".gz":
            with gzip.open(path, "rt", encoding="utf-8") as lines:
                yield from (_article(json.loads(line)) for line in lines)
        else:
            # The first and last passages hold the title pages, and LitBank's annotated excerpt.
            passages = list(_passages(path.read_text(encoding="utf-8")))[2:-3]
            chosen = passages[:: len(passages) // _PASSAGES_A_BOOK + 1]
            yield from (Text(passage, []) for passage in chosen)


def unseen(texts: Iterable[Text], held_out: Iterable[Document]) -> list[Text]:
    """The texts that copy none of these documents."""
    known = {run for document in held_out for run in _runs(" ".join(document.words))}
    return [one for one in texts if len(known & _runs(one.text)) <= _MOST_SHARED_RUNS]


def model_labelled(texts: list[Text], teacher: System) -> Iterator[Document]:
    for number, (text, chains) in enumerate(track(texts, "Labelling")):
        raw = with_sentences(tokenise(load_pipeline(), text, f"labelled/{number}"))
        # Without its text it counts as a corpus's document, whose parse and encoding are cached.
        document = replace(raw, text=None, offsets=None)
        (resolution,) = teacher.resolutions([document])
        yield document.with_chains(_corrected(resolution, [words_in(raw, one) for one in chains]))


def _corrected(resolution: Resolution, annotated: Chains) -> Chains:
    """The model's links less those that the annotators deny, and theirs that OntoNotes allows."""
    mentions = resolution.mentions
    chain_of = {
        row: number
        for number, chain in enumerate(annotated)
        for span in chain
        if span[0] < span[1]
        and (row := mentions.row_of_head.get(mentions.tokens.head_of(*span))) is not None
        and not mentions.is_pronoun[row]
    }
    pairs = [
        (i, j)
        for j, i, *_ in resolution.links
        if i not in chain_of or j not in chain_of or chain_of[i] == chain_of[j]
    ]
    latest: dict[int, int] = {}
    for row, number in sorted(chain_of.items()):
        if mentions.role[row] in (Role.PREDICATE, Role.APPOSITIVE, Role.MODIFIER):
            continue
        if number in latest and _may_refer_back(mentions, row, latest[number]):
            pairs.append((latest[number], row))
        latest[number] = row
    return chains_of(mentions.spans, pairs)


def _may_refer_back(mentions: Mentions, row: int, earlier: int) -> bool:
    """OntoNotes links no indefinite phrase to an earlier one, and no phrase to one around it."""
    is_definite = mentions.is_name[row] or mentions.determiner[row] in _DEFINITE
    return is_definite and mentions.end[earlier] <= mentions.start[row]


def _article(record: dict) -> Text:
    spans = {name: (one["first_char"], one["last_char"]) for name, one in record["nps"].items()}
    chains = [[spans[name] for name in chain["members"]] for chain in record["coref"]]
    return Text(record["text"], chains)


def _passages(book: str) -> Iterator[str]:
    paragraphs: list[str] = []
    for paragraph in re.split(r"\n\s*\n", book):
        paragraphs.append(" ".join(paragraph.replace("_", "").split()))
        if sum(one.count(" ") + 1 for one in paragraphs) >= _WORDS_A_PASSAGE:
            yield "\n\n".join(paragraphs)
            paragraphs = []


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[a-z]+", text.lower())
    return {tuple(words[at : at + _WORDS_A_RUN]) for at in range(len(words) - _WORDS_A_RUN + 1)}
