"""Hobbs's (1978) pronoun resolver: the first NP that the search proposes and that agrees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from corefkit.document import Document, Span
from corefkit.english.phrases import Phrase, disagreement, phrases_of
from corefkit.english.structure import MentionTrees
from corefkit.errors import warn
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Form, Mentions, find_mentions
from corefkit.mentions.arcs import Arc, link_between
from corefkit.mentions.table import Found
from corefkit.syntax.analysis import analyse
from corefkit.syntax.pipeline import load_pipeline
from corefkit.syntax.text import tokenise
from corefkit.syntax.trees import head_word, penn_tag, read_brackets, sentence_trees
from corefkit.systems.classical.base import RuleSystem
from corefkit.systems.explanation import Explanation

__all__ = ["walk_trees"]

_MOST_PROPOSALS = 100
_REFLEXIVE = "the subject of a reflexive's clause"


class Step(NamedTuple):
    """One proposal. `row` is its place in the mention table, if it is a mention."""

    span: Span
    text: str
    row: int | None
    where: str
    refusal: str | None

    def __str__(self) -> str:
        verdict = f"refused, it {self.refusal}" if self.refusal else "accepted"
        return f'"{self.text}" ({self.where}): {verdict}'


@dataclass(frozen=True)
class Walk:
    """The search for one pronoun's antecedent, up to the proposal that was accepted."""

    pronoun: Phrase
    steps: list[Step]

    @property
    def accepted(self) -> Step | None:
        return self.steps[-1] if self.steps and not self.steps[-1].refusal else None

    def __str__(self) -> str:
        outcome = f'"{self.accepted.text}"' if self.accepted else "no antecedent"
        heading = f'"{self.pronoun.text}" in sentence {self.pronoun.sentence + 1} -> {outcome}'
        steps = (f"  {number}. {step}" for number, step in enumerate(self.steps, 1))
        return "\n".join([heading, *steps])


class Hobbs(RuleSystem):
    """Links a third-person pronoun to the first agreeing NP in a search of the parse trees."""

    name = "hobbs"

    def links(self, mentions: Mentions) -> list[Arc]:
        links: dict[tuple[int, int], Arc] = {}  # Two pronouns may each find the other.
        for found in walks(mentions):
            if found.accepted and found.accepted.row is not None:
                reason = f"proposal {len(found.steps)} of the search: {found.accepted.where}"
                link = link_between(found.pronoun.position, found.accepted.row, 1.0, reason)
                links[link.anaphor, link.antecedent] = link
        return list(links.values())

    def explain(
        self, resolution: Resolution, pairs: Sequence[tuple[int, int]]
    ) -> list[Explanation]:
        phrases = resolution.mentions.once(phrases_of)
        explained = []
        for (i, j), explanation in zip(pairs, super().explain(resolution, pairs), strict=True):
            found = [
                walk(resolution.mentions, phrases[row]).steps
                for row in (j, i)
                if phrases[row].is_third_person_pronoun
            ]
            # The search may reach forward, so the pronoun can be the earlier of a linked pair.
            if explanation.linked:
                found = [steps for steps in found if steps and steps[-1].row in (i, j)]
            path = [str(step) for step in found[0]] if found else []
            explained.append(replace(explanation, path=path))
        return explained


def walk(mentions: Mentions, pronoun: Phrase) -> Walk:
    phrases, steps = mentions.once(phrases_of), []
    for span, row, where in islice(_proposals(mentions, pronoun), _MOST_PROPOSALS):
        refusal = "is no mention" if row is None else disagreement(pronoun, phrases[row])
        steps.append(Step(span, mentions.tokens.text(*span), row, where, refusal))
        if not refusal:
            break
    return Walk(pronoun, steps)


def walks(mentions: Mentions) -> Iterator[Walk]:
    """The search for each third-person pronoun."""
    phrases = mentions.once(phrases_of)
    return (walk(mentions, phrase) for phrase in phrases if phrase.is_third_person_pronoun)


def walk_trees(brackets: str, source: str = "trees") -> list[Walk]:
    """The search for each third-person pronoun of bracketed trees. Every NP is a mention."""
    read = read_brackets(brackets, source)
    if not read.words:
        return []
    (tokens,) = analyse([Document(source, read.words, read.sentence_starts)])
    tags = list(map(penn_tag, read.tags, tokens.tags))
    tokens = replace(tokens, tags=tags, parse_bits=read.parse_bits)
    found: set[Found] = set()
    for number, tree in enumerate(sentence_trees(tokens), 1):
        nodes = tree.breadth_first()[1:]
        found.update(Found(one.start, one.end, head_word(one, tags)) for one in nodes if one.is_np)
        if not any(node.is_np_or_s for node in nodes):
            labels = ", ".join(dict.fromkeys(repr(node.label) for node in nodes)) or "none"
            warn(
                f"{source}: tree {number} has no label that the search knows (it has {labels}). "
                "Label its noun phrases NP and its clauses S."
            )
    return list(walks(Mentions(tokens, found))) if found else []


def walk_text(text: str) -> list[Walk]:
    """The search for each third-person pronoun of a text, in trees made from spaCy's parse."""
    return list(walks(find_mentions(analyse([tokenise(load_pipeline(), text)])[0])))


def _proposals(mentions: Mentions, pronoun: Phrase) -> Iterator[tuple[Span, int | None, str]]:
    # The search skips the clause's own subject, which is just what a reflexive needs.
    if pronoun.form == Form.REFLEXIVE:
        subject = mentions.row_of_head.get(pronoun.binder)
        if subject not in (None, pronoun.position):
            yield mentions.spans[subject], subject, _REFLEXIVE
    trees = mentions.once(MentionTrees)
    if start := trees.node_of_row.get(pronoun.position):
        for node, where in trees.search.proposals(start, pronoun.sentence):
            row = trees.row_of_node.get(node)
            if row != pronoun.position:
                yield (node.start, node.end) if row is None else mentions.spans[row], row, where
