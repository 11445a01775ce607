"""Judging one document's links against its gold chains, and naming the cause of each error."""

from collections.abc import Iterator
from dataclasses import dataclass

from corefkit.document import Chains, Span
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Mentions
from corefkit.mentions.categories import Kind
from corefkit.mentions.gold import chain_numbers, head_keys
from corefkit.mentions.table import labels, with_heads

TYPES = ("pronoun", "name", "nominal", "other")
CAUSES = {
    "mention not found": "The system did not find the anaphor, or found none of its antecedents.",
    "no link": "The anaphor and an antecedent were found, but no link was made.",
    "wrong antecedent": "The anaphor has an antecedent, but was linked outside its chain.",
    "not anaphoric": "The linked mention starts its gold chain, or is in none.",
    "wrong boundaries": "The link joins the right head words, but a span is not the gold one.",
}


@dataclass(frozen=True)
class Verdict:
    """A link that is right or wrong, or one that was missed."""

    outcome: str
    cause: str
    type: str
    anaphor: Span
    antecedent: Span | None = None
    """The antecedent that the system chose."""
    gold_antecedent: Span | None = None
    gold_chain: int | None = None
    """The index of the anaphor's gold chain."""
    is_anaphor: bool = True
    """Whether the gold chains give exactly this span an antecedent."""
    note: str = ""


class Judge:
    """As in the metrics, spans must match exactly, and one in two chains counts in the first."""

    def __init__(self, resolution: Resolution, key: Chains, cut: set[Span]) -> None:
        """`cut` has the found mentions that cover only part of their first or last word."""
        self.resolution, self.found, self.cut = resolution, resolution.mentions, cut
        self.chain_of: dict[Span, int] = {}
        for number, chain in enumerate(key):
            for span in chain:
                self.chain_of.setdefault(span, number)
        self.gold = Mentions(self.found.tokens, with_heads(self.found.tokens, list(self.chain_of)))
        self.chain_by_head = chain_numbers(self.found, key).tolist()
        # Found mentions come last, so a span that both have keeps the type that the system saw.
        self.type_of = {
            span: labels(Kind)[kind]
            for table in (self.gold, self.found)
            for span, kind in zip(table.spans, table.kind.tolist(), strict=True)
        }
        gold_heads = dict(zip(head_keys(self.gold), self.gold.spans, strict=True))
        self.gold_for = {
            span: gold_heads[head]
            for span, head in zip(self.found.spans, head_keys(self.found), strict=True)
            if head in gold_heads
            and span not in self.chain_of
            and gold_heads[head] not in self.found.row_of_span
        }
        """The gold mention that each found one with wrong boundaries stands for."""
        self.found_for = {gold: span for span, gold in self.gold_for.items()}
        self.gold_antecedents = dict(self._gold_antecedents())

    def verdicts(self) -> list[Verdict]:
        """One for each link, and one for each gold anaphor that has none, in text order."""
        spans = self.found.spans
        verdicts = [self._link(link.antecedent, link.anaphor) for link in self.resolution.links]
        linked = {spans[link.anaphor] for link in self.resolution.links}
        joined = self._joined_indirectly()
        for anaphor in self.gold_antecedents:
            if anaphor in linked:
                continue
            if anaphor in joined:
                note = "It joined its chain through other links."
                verdicts.append(self._verdict("right", "", anaphor, joined[anaphor], note))
            else:
                verdicts.append(self._missed(anaphor))
        return sorted(verdicts, key=lambda verdict: _text_order(verdict.anaphor))

    def _gold_antecedents(self) -> Iterator[tuple[Span, Span]]:
        """Each anaphor's nearest detected antecedent. Non-pronouns prefer a non-pronoun."""
        latest: dict[int, dict[str, Span]] = {}
        for span in self.gold.spans:
            earlier = latest.setdefault(self.chain_of[span], {})
            is_pronoun = self.type_of[span] == "pronoun"
            if earlier:
                found = earlier.get("found", earlier["any"])
                yield span, found if is_pronoun else earlier.get("found non-pronoun", found)
            earlier["any"] = span
            if span in self.found.row_of_span:
                earlier["found"] = span
                if not is_pronoun:
                    earlier["found non-pronoun"] = span

    def _joined_indirectly(self) -> dict[Span, Span]:
        """For each mention, the nearest earlier one that shares both its chains, found and gold."""
        joined = {}
        for chain in self.resolution.chains:
            latest: dict[int, Span] = {}
            for span in sorted(self.chain_of.keys() & chain, key=_text_order):
                if self.chain_of[span] in latest:
                    joined[span] = latest[self.chain_of[span]]
                latest[self.chain_of[span]] = span
        return joined

    def _link(self, i: int, j: int) -> Verdict:
        antecedent, anaphor = self.found.spans[i], self.found.spans[j]
        if self.chain_of.get(anaphor, -1) == self.chain_of.get(antecedent):
            if self.cut & {anaphor, antecedent}:
                note = "One of the two mentions starts or ends inside a word."
                return self._verdict("wrong", "wrong boundaries", anaphor, antecedent, note)
            return self._verdict("right", "", anaphor, antecedent)
        note = " ".join(
            f"The {role}’s gold span is “{self._text(self.gold_for[span])}”."
            for role, span in (("anaphor", anaphor), ("antecedent", antecedent))
            if span in self.gold_for
        )
        if note and self.chain_by_head[i] == self.chain_by_head[j] >= 0:
            cause = "wrong boundaries"
        elif self.gold_for.get(anaphor, anaphor) in self.gold_antecedents:
            cause = "wrong antecedent"
        else:
            cause = "not anaphoric"
        return self._verdict("wrong", cause, anaphor, antecedent, note)

    def _missed(self, anaphor: Span) -> Verdict:
        for role, span in (("anaphor", anaphor), ("antecedent", self.gold_antecedents[anaphor])):
            if span not in self.found.row_of_span:
                note = f"The {role} was not found."
                if span in self.found_for:
                    note = f"The {role} was found as “{self._text(self.found_for[span])}”."
                return self._verdict("missed", "mention not found", anaphor, None, note)
        return self._verdict("missed", "no link", anaphor, None)

    def _verdict(
        self, outcome: str, cause: str, anaphor: Span, antecedent: Span | None, note: str = ""
    ) -> Verdict:
        gold = self.gold_for.get(anaphor, anaphor)
        return Verdict(
            outcome=outcome,
            cause=cause,
            type=self.type_of[anaphor],
            anaphor=anaphor,
            antecedent=antecedent,
            gold_antecedent=None if outcome == "right" else self.gold_antecedents.get(gold),
            gold_chain=self.chain_of.get(gold),
            is_anaphor=anaphor in self.gold_antecedents,
            note=note,
        )

    def _text(self, span: Span) -> str:
        return self.found.tokens.text(*span)


def _text_order(span: Span) -> tuple[int, int]:
    """As in the mention table: of two that start together, the outer comes first."""
    return span[0], -span[1]
