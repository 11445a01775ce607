"""Why two mentions were linked, or were not."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from scipy.special import logit

from corefkit.document import Document, Span
from corefkit.errors import CorefkitError
from corefkit.learners.base import Attributions
from corefkit.learners.columns import Columns

if TYPE_CHECKING:
    import pandas as pd

    from corefkit.mentions import Mentions
    from corefkit.systems.base import System

LINKER = "linker"
"""The name of the evidence that a linker's rule adds. Its value is the model's own probability."""
_SAME_SCORE = 1e-4


class Evidence(NamedTuple):
    feature: str
    value: Any
    contribution: float | None
    """What the feature added to the score, where the learner can tell."""


class Plain(NamedTuple):
    """A link's reason, for a reader outside the field."""

    mention: Span
    """The end of the link that was in question."""
    verdict: str
    """Whom it stands for, and who came next."""
    facts: list[str]
    rival: str = ""
    """What the verdict calls the runner-up."""

    def __str__(self) -> str:
        return "\n- ".join([self.verdict, *self.facts])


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
    runner_up: "Explanation | None" = field(default=None, compare=False, repr=False)
    """In a result's explanations, the best candidate of the next likeliest entity, if any."""
    plain: Plain | None = field(default=None, compare=False, repr=False)
    """In a result's explanations, the reason in plain words."""

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.evidence, columns=list(Evidence._fields))

    def __str__(self) -> str:
        score = "" if self.score is None else f", score {self.score:.3f}"
        verdict = "linked" if self.linked else "not linked"
        lines = [str(self.plain)] if self.plain else []
        lines += [f"{self.anaphor_text!r} -> {self.antecedent_text!r}: {verdict}{score}"]
        lines += [f"  {step}" for step in (self.reason, *self.path)]
        baseline = [] if self.baseline is None else [Evidence("(baseline)", "", self.baseline)]
        for feature, value, contribution in (*self.evidence, *baseline):
            share = "" if contribution is None else f"{contribution:+8.3f}"
            lines.append(f"  {feature:<28}{value!s:<14}{share}".rstrip())
        return "\n".join(lines)


def explain_links(system: "System", document: Document) -> list[Explanation]:
    """Why each link of the document was made."""
    (resolution,) = system.resolutions([document])
    return system.explain(
        resolution, [(link.antecedent, link.anaphor) for link in resolution.links]
    )


def explain_pair(
    system: "System", document: Document, antecedent: Span, anaphor: Span
) -> Explanation:
    """Why two mentions were linked, or were not. Each is given as (first word, last word + 1)."""
    (resolution,) = system.resolutions([document])
    rows = _row_of(resolution.mentions, antecedent), _row_of(resolution.mentions, anaphor)
    return system.explain(resolution, [rows])[0]


def _row_of(mentions: "Mentions", span: Span) -> int:
    start, end = map(int, span)
    if (start, end) in mentions.row_of_span:
        return mentions.row_of_span[start, end]
    overlapping = [
        f"{found} {mentions.tokens.text(*found)!r}"
        for found in mentions.spans
        if found[0] < end and start < found[1]
    ]
    raise CorefkitError(
        f"The system has no mention at ({start}, {end}) in {mentions.tokens.name}. "
        + (f"It has {', '.join(overlapping[:5])}." if overlapping else "None overlaps it either.")
    )


def with_score(
    explanation: Explanation,
    score: float | None,
    threshold: float,
    excluded: str | None = None,
    outranked: str = "another candidate was preferred",
) -> Explanation:
    """Add a pair's score, and if it was not linked, the first reason that applies.

    `excluded` says why the pair was no candidate, if it was none.
    """
    if explanation.linked:
        reason = explanation.reason
    elif excluded:
        reason = excluded
    elif score is not None and score < threshold:
        reason = f"its score is below the threshold of {threshold:g}"
    else:
        reason = outranked
    return replace(explanation, score=score, reason=reason)


def with_attributions(
    explanations: Sequence[Explanation], table: Columns, attributions: Attributions
) -> list[Explanation]:
    """Add each feature's value and contribution, from a table with one row an explanation."""
    values = {
        name: [round(value, 3) if isinstance(value, float) else value for value in column.tolist()]
        for name, column in table.items()
    }
    completed = []
    for row, explanation in enumerate(explanations):
        shares = attributions.contributions
        evidence = [
            Evidence(name, column[row], None if shares is None else float(shares[row, at]))
            for at, (name, column) in enumerate(values.items())
        ]
        evidence.sort(key=lambda item: -abs(item.contribution or 0))
        path = attributions.paths[row] if attributions.paths else []
        baseline = attributions.baselines[row] if attributions.baselines else attributions.baseline
        completed.append(replace(explanation, evidence=evidence, baseline=baseline, path=path))
    return completed


def with_linkers_share(explanation: Explanation, score: float | None) -> Explanation:
    """Where a rule gave a link another score than the model did, credit the rule with the rest."""
    own = explanation.score
    if score is None or own is None or abs(score - own) < _SAME_SCORE:
        return explanation
    shares = (item.contribution or 0 for item in explanation.evidence)
    rest = float(logit(min(score, 1 - 1e-6))) - (explanation.baseline or 0) - sum(shares)
    evidence = [Evidence(LINKER, round(own, 3), rest), *explanation.evidence]
    return replace(explanation, score=score, evidence=evidence)
