"""The multi-pass sieve of Raghunathan et al. (2010), with the speaker pass of Lee et al. (2011)."""

from collections.abc import Sequence
from inspect import getdoc
from typing import Self

import numpy as np
from sklearn.base import clone

from corefkit.errors import CorefkitError
from corefkit.mentions import Mentions
from corefkit.systems.classical import sieve_passes
from corefkit.systems.classical.rules import Phrase, RuleSystem
from corefkit.systems.classical.sieve_speakers import speakers
from corefkit.systems.classical.sieve_state import SieveState
from corefkit.systems.links import Link

PASSES: dict[str, sieve_passes.Pass] = {
    one.__name__: one
    for one in (
        speakers,
        sieve_passes.exact_match,
        sieve_passes.precise_constructs,
        sieve_passes.strict_head,
        sieve_passes.head_and_words,
        sieve_passes.head_and_modifiers,
        sieve_passes.relaxed_head,
        sieve_passes.pronouns,
    )
}
"""From the most precise to the least."""


class Sieve(RuleSystem):
    """Passes of rules, each of which builds on the clusters that the more precise ones made.

    `passes` names those to run, in order, as a list or with commas between. `predicates` also
    links appositions, predicate nominals, relative pronouns and demonyms, as MUC and ACE do.
    """

    name = "sieve"

    def __init__(
        self,
        passes: str | Sequence[str] = tuple(PASSES),
        *,
        predicates: bool = False,
        scheme: str = "ontonotes",
        gold_mentions: bool = False,
        syntax: str = "spacy",
    ) -> None:
        super().__init__(scheme=scheme, gold_mentions=gold_mentions, syntax=syntax)
        self.passes = passes
        self.predicates = predicates

    def links(self, mentions: Mentions) -> list[Link]:
        if not isinstance(self.predicates, bool):
            raise CorefkitError(f"predicates must be true or false, not {self.predicates!r}.")
        state = SieveState(mentions, self.predicates)
        for name in self.parts():
            _run(state, name)
        return state.entities.links

    def rules(self) -> dict[str, str]:
        return {name: getdoc(PASSES[name]) or "" for name in self.parts()}

    def parts(self) -> dict[str, str]:
        listed = self.passes if isinstance(self.passes, list | tuple) else [self.passes]
        names = [name for item in listed for name in str(item).replace(",", " ").split()]
        for name in names or [""]:
            if name not in PASSES:
                raise CorefkitError(
                    f"The sieve has no pass named {name!r}. Choose from {', '.join(PASSES)}."
                )
        return dict.fromkeys(names, "pass")

    def with_parts(self, parts: Sequence[str]) -> Self:
        return clone(self).set_params(passes=tuple(parts))


def clusters_by_pass(mentions: Mentions, passes: Sequence[str] = tuple(PASSES)) -> np.ndarray:
    """Each mention's cluster after each of the passes, with one column a pass."""
    state = SieveState(mentions, predicates=False)
    clusters = np.empty((len(mentions), len(passes)), dtype=np.int32)
    for column, name in enumerate(passes):
        _run(state, name)
        clusters[:, column] = [
            state.entities[phrase].first.position if state.host(phrase) is phrase else -1 - row
            for row, phrase in enumerate(state.phrases)
        ]
    return clusters


def _run(state: SieveState, name: str) -> None:
    for phrase in state.phrases:
        if _searches(state, phrase, name):
            for other in PASSES[name](state, phrase):
                if _may_merge(state, phrase, other):
                    state.entities.link(state.host(phrase), state.host(other), name)
                    break


def _searches(state: SieveState, phrase: Phrase, name: str) -> bool:
    """Only a cluster's first mention looks for an antecedent, and an indefinite one does not."""
    if name == "speakers":
        return phrase.person < 3
    if not state.usable[phrase.position] or phrase.is_pronoun != (name == "pronouns"):
        return False
    is_first = state.entities[phrase].first is state.host(phrase)
    # Syntax links "a pilot" in "Ada is a pilot", indefinite though it is.
    return is_first and (name == "precise_constructs" or not state.is_indefinite(phrase))


def _may_merge(state: SieveState, phrase: Phrase, other: Phrase) -> bool:
    """They are apart so far, and neither is inside the other, unless to describe it."""
    if state.entities[phrase] is state.entities[other]:
        return False
    if not state.host(phrase).overlaps(state.host(other)):
        return True
    return state.predicates and other in sieve_passes.predications(state, phrase)
