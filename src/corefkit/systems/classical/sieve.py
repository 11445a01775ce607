"""The multi-pass sieve of Raghunathan et al. (2010), with the speaker pass of Lee et al. (2011)."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from inspect import getdoc
from typing import Self

from corefkit.english.sieve import PASSES, SieveState, run_pass
from corefkit.errors import CorefkitError
from corefkit.mentions import Mentions
from corefkit.mentions.arcs import Arc
from corefkit.systems.classical.base import RuleSystem


@dataclass(eq=False, repr=False)
class Sieve(RuleSystem):
    """Passes of rules, each of which builds on the clusters that the more precise ones made.

    `passes` names those to run, in order, as a list or with commas between. `predicates` also
    links appositions, predicate nominals, relative pronouns and demonyms, as MUC and ACE do.
    """

    name = "sieve"

    passes: str | Sequence[str] = tuple(PASSES)
    _: KW_ONLY
    predicates: bool = False

    def links(self, mentions: Mentions) -> list[Arc]:
        state = SieveState(mentions, self.predicates)
        for name in self.parts():
            run_pass(state, name)
        return state.clusters.links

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
        return super().with_parts(parts).set_params(passes=tuple(parts))
