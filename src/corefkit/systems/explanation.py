"""Why two mentions were linked, or were not."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from corefkit.document import Span
from corefkit.learners.base import Account, Table

if TYPE_CHECKING:
    import pandas as pd


class Evidence(NamedTuple):
    feature: str
    value: Any
    contribution: float | None
    """What the feature added to the score, where the learner can tell."""


@dataclass(frozen=True)
class Explanation:
    antecedent: Span
    anaphor: Span
    antecedent_text: str
    anaphor_text: str
    linked: bool
    score: float | None
    reason: str
    evidence: list[Evidence] = field(default_factory=list)
    """The weightiest first."""
    baseline: float | None = None
    """The contributions add up from here: to the log-odds, or for a tree to the probability."""
    path: list[str] = field(default_factory=list)
    """The tests that a decision tree made, or the steps of a search."""

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.evidence, columns=list(Evidence._fields))

    def __str__(self) -> str:
        score = "" if self.score is None else f", score {self.score:.3f}"
        verdict = "linked" if self.linked else "not linked"
        lines = [f"{self.anaphor_text!r} -> {self.antecedent_text!r}: {verdict}{score}"]
        lines += [f"  {step}" for step in (self.reason, *self.path)]
        for feature, value, contribution in self.evidence:
            share = "" if contribution is None else f"{contribution:+8.3f}"
            lines.append(f"  {feature:<28}{value!s:<14}{share}".rstrip())
        return "\n".join(lines)


def with_account(
    explanations: Sequence[Explanation], table: Table, account: Account
) -> list[Explanation]:
    """Add each feature's value and contribution, from a table with one row an explanation."""
    values = {
        name: [round(value, 3) if isinstance(value, float) else value for value in column.tolist()]
        for name, column in table.items()
    }
    completed = []
    for row, explanation in enumerate(explanations):
        shares = account.contributions
        evidence = [
            Evidence(name, column[row], None if shares is None else float(shares[row, at]))
            for at, (name, column) in enumerate(values.items())
        ]
        evidence.sort(key=lambda item: -abs(item.contribution or 0))
        path = account.paths[row] if account.paths else []
        completed.append(
            replace(explanation, evidence=evidence, baseline=account.baseline, path=path)
        )
    return completed
