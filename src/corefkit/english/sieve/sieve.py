"""The order of the sieve's passes, and running them over a document."""

from collections.abc import Sequence

import numpy as np

from corefkit.english.lexicon import column
from corefkit.english.sieve import passes
from corefkit.english.sieve.phrases import Phrase
from corefkit.english.sieve.speakers import speakers
from corefkit.english.sieve.state import SieveState
from corefkit.mentions import Mentions
from corefkit.mentions.categories import MAIN_SIEVE_PASSES, SIEVE_PASSES

PASSES: dict[str, passes.Pass] = {
    one.__name__: one
    for one in (
        speakers,
        passes.exact_match,
        passes.precise_constructs,
        passes.strict_head,
        passes.head_and_words,
        passes.head_and_modifiers,
        passes.relaxed_head,
        passes.pronouns,
    )
}
"""From the most precise to the least."""


@column(np.int32)
def sieve_clusters(mentions: Mentions) -> np.ndarray:
    """Its cluster after each of the sieve's passes."""
    return _clusters_by_pass(mentions, SIEVE_PASSES)


@column(np.int32)
def quick_sieve_clusters(mentions: Mentions) -> np.ndarray:
    """The same for a sieve of the main passes, without Hobbs's search."""
    unordered = mentions.with_columns(hobbs_order=np.zeros((len(mentions), 0), dtype=np.int32))
    return _clusters_by_pass(unordered, MAIN_SIEVE_PASSES)


def _clusters_by_pass(mentions: Mentions, names: Sequence[str]) -> np.ndarray:
    """Each mention's cluster after each of the passes, with one column a pass."""
    state = SieveState(mentions, predicates=False)
    clusters = np.empty((len(mentions), len(names)), dtype=np.int32)
    for at, name in enumerate(names):
        run_pass(state, name)
        clusters[:, at] = [
            state.clusters[phrase].first.position if state.host(phrase) is phrase else -1 - row
            for row, phrase in enumerate(state.phrases)
        ]
    return clusters


def run_pass(state: SieveState, name: str) -> None:
    for phrase in state.phrases:
        if _searches(state, phrase, name):
            for other in PASSES[name](state, phrase):
                if _may_merge(state, phrase, other):
                    state.clusters.link(state.host(phrase), state.host(other), name)
                    break


def _searches(state: SieveState, phrase: Phrase, name: str) -> bool:
    """Only a cluster's first mention looks for an antecedent, and an indefinite one does not."""
    if name == "speakers":
        return phrase.person < 3
    if not state.usable[phrase.position] or phrase.is_pronoun != (name == "pronouns"):
        return False
    is_first = state.clusters[phrase].first is state.host(phrase)
    # Syntax links "a pilot" in "Ada is a pilot", indefinite though it is.
    return is_first and (name == "precise_constructs" or not state.is_indefinite(phrase))


def _may_merge(state: SieveState, phrase: Phrase, other: Phrase) -> bool:
    """They are apart so far, and neither is inside the other, unless to describe it."""
    if state.clusters[phrase] is state.clusters[other]:
        return False
    if not state.host(phrase).overlaps(state.host(other)):
        return True
    return state.predicates and other in passes.predications(state, phrase)
