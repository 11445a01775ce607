"""Scoring on GAP (Webster et al. 2018): does a pronoun's chain hold either of two names?"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from corefkit.corpora.selection import Corpus
from corefkit.document import Document, Span
from corefkit.errors import CorefkitError, warn
from corefkit.evaluation.responses import check_key, parse_heads
from corefkit.formats.gap import Snippet, read_gap, read_gap_answers
from corefkit.parallel import map_documents
from corefkit.progress import log
from corefkit.scoring.matching import Heads
from corefkit.scoring.pairing import Pair, pair_documents, some
from corefkit.syntax.pipeline import load_pipeline
from corefkit.syntax.text import tokenise
from corefkit.systems.base import System
from corefkit.version import __version__

Answers = Mapping[str, tuple[bool, bool]]
"""For each row's ID, whether the pronoun is linked to each of the two names."""


def gap_document(snippet: Snippet) -> Document:
    """The snippet as a partly annotated document, to train on."""
    document = tokenise(load_pipeline(), snippet.text, snippet.name)
    pronoun, *names = (_words_at(document, span) for span in (snippet.pronoun, *snippet.names))
    labelled = list(zip(names, snippet.corefer, strict=True))
    chains = [[pronoun, *(name for name, label in labelled if label)]]
    chains += [[name] for name, label in labelled if not label]
    return replace(document, chains=chains, source=snippet.source, partial=True)


def score_model(table: Path, system: System) -> dict[str, Any]:
    if system.gold_mentions:
        raise CorefkitError("GAP marks only three mentions a row. Leave out --gold-mentions.")
    log.info("Reading %s", table)
    snippets = read_gap(table)
    documents = [gap_document(snippet).without_chains() for snippet in snippets]
    check_key(system, documents)
    heads = map_documents(partial(_system_heads, system), documents, "Resolving")
    return score_gap(_answers(snippets, heads), snippets)


def score_response(table: Path, response: Path) -> dict[str, Any]:
    """The response has GAP's own TRUE and FALSE, or documents that are named by the rows' IDs."""
    snippets, file = read_gap(table), Corpus(response)
    answers: Answers | None = None
    if response.is_file() and file.gap_table():
        answers = {row.name: row.corefer for row in read_gap(response)}
    elif response.is_file():
        answers = read_gap_answers(response)
    if answers is None:
        pairs = pair_documents(map(gap_document, snippets), file.read(None, response=True))
        answers = _answers(snippets, map(_response_heads, pairs))
    return score_gap(answers, snippets)


def score_gap(answers: Answers, snippets: Sequence[Snippet]) -> dict[str, Any]:
    """Recall, precision and F1 over both names of every row, overall and by gender."""
    if unknown := sorted(answers.keys() - {snippet.name for snippet in snippets}):
        raise CorefkitError(
            f"The response answers {some(unknown)}, which {snippets[0].source.path} lacks. Score "
            "against the table that the response was made from."
        )
    if missing := [snippet.name for snippet in snippets if snippet.name not in answers]:
        warn(f"{len(missing)} rows have no answer, and count as not linked: {some(missing)}.")
    scores: dict[str, Any] = {
        group: _f1([one for one in snippets if group in ("overall", one.gender)], answers)
        for group in ("overall", "feminine", "masculine")
    }
    masculine = scores["masculine"]["f1"]
    scores["bias"] = scores["feminine"]["f1"] / masculine if masculine else None
    return scores | {"signature": f"corefkit:{__version__}|gap|rows:{len(snippets)}"}


def _answers(snippets: Sequence[Snippet], found: Iterable[list[list[int]]]) -> Answers:
    """A name is linked if a mention in the pronoun's chain has its head word inside that name."""
    answers = {}
    for snippet, chains in zip(snippets, found, strict=True):
        heads = [head for chain in chains if snippet.pronoun[0] in chain for head in chain]
        first, second = (any(start <= at < end for at in heads) for start, end in snippet.names)
        answers[snippet.name] = first, second
    return answers


def _response_heads(pair: Pair) -> list[list[int]]:
    heads, offsets = Heads(pair, parse_heads), pair.key.offsets or []
    return [
        [offsets[heads.in_response(span)][0] for span in chain] for chain in pair.response.chains
    ]


def _system_heads(system: System, documents: list[Document]) -> list[list[list[int]]]:
    """Where the head word of each mention of each chain starts."""
    found = []
    for document, tokens in zip(documents, system.analyse(documents), strict=True):
        resolution, offsets = system.resolve(tokens), document.offsets or []
        head_of = dict(zip(resolution.mentions.spans, resolution.mentions.heads, strict=True))
        found.append([[offsets[head_of[span]][0] for span in chain] for chain in resolution.chains])
    return found


def _words_at(document: Document, characters: Span) -> Span:
    offsets = enumerate(document.offsets or [])
    words = [at for at, (start, end) in offsets if start < characters[1] and characters[0] < end]
    return (words[0], words[-1] + 1) if words else (0, 1)


def _f1(snippets: Sequence[Snippet], answers: Answers) -> dict[str, Any]:
    tally: Counter[tuple[bool, bool]] = Counter()
    for snippet in snippets:
        tally.update(zip(snippet.corefer, answers.get(snippet.name, (False, False)), strict=True))
    hits = tally[True, True]
    gold, predicted = hits + tally[True, False], hits + tally[False, True]
    return {
        "recall": 100 * hits / max(gold, 1),
        "precision": 100 * hits / max(predicted, 1),
        "f1": 200 * hits / max(gold + predicted, 1),
        "counts": [hits, gold, hits, predicted],
    }
