"""Each link's reason in plain words: who is meant, who else might be, and what shows it.

The sentences are in `reasons.toml`. One is said only if it holds and its kind of evidence counted.
"""

import tomllib
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from corefkit.document import Document, Span
from corefkit.features.registry import FEATURES
from corefkit.learners.ranking import Groups
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Word
from corefkit.mentions.arcs import Source
from corefkit.rewriting.edits import Entity
from corefkit.systems import Explanation, System
from corefkit.systems.explanation import Plain

WORDING = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_KIND_OF = {name: kind for kind, names in WORDING["kinds"].items() for name in names.split()}
_NOTABLE = 0.15
"""The least share of the weightiest kind of evidence, or of the odds, that is worth a word."""
_LOOKS_BACK = 30


class _Odds(NamedTuple):
    """How a ranker shares out its belief about one mention."""

    own: float
    rival: float
    nothing: float
    rival_row: int
    """The best candidate of the likeliest other entity, or -1."""


class Reasons:
    """Explains the links of one text. The entities may have more links than the resolution."""

    def __init__(self, resolution: Resolution, document: Document, entities: list[Entity]) -> None:
        self._resolution, self._document = resolution, document
        self._entity = {(one.start, one.end): each for each in entities for one in each.mentions}
        spans = resolution.mentions.spans
        self._pronouns = set(compress(spans, resolution.mentions.is_pronoun))
        speaks = np.isin(resolution.mentions.pronoun, (Word.I, Word.WE, Word.YOU))
        self._participants = set(compress(spans, speaks))
        # The system takes a speaker's label for a sentence, and a reader does not.
        text, offsets = document.text or "", document.offsets or []
        self._sentences = [
            word
            for word in document.sentence_starts
            if not text[max(offsets[word][0] - 3, 0) : offsets[word][0]].rstrip(" ").endswith(":")
        ]
        self._source = {(spans[i], spans[j]): source for j, i, _, _, source in resolution.links}
        self._links_from = Counter(anaphor for _, anaphor in self._source)
        self._support: dict[Span, float] = {}
        """For a name or a description, its surest link, leaving aside pronouns that follow it."""
        for j, i, score, *_ in sorted(resolution.links, key=attrgetter("score")):
            if spans[j] not in self._pronouns:
                self._support |= dict.fromkeys({spans[i], spans[j]} - self._pronouns, score)
        if found := resolution.candidates:
            self._shares = Groups(found.anaphors).softmax(found.scores)

    def explain(self, system: System, links: Sequence[Explanation]) -> list[Explanation]:
        """Add the evidence, the runner-up and the plain reason to what is known of each link."""
        row_of = self._resolution.mentions.row_of_span
        pairs = [(row_of.get(one.antecedent, -1), row_of.get(one.anaphor, -1)) for one in links]
        odds = {j: self._odds(j) for _, j in pairs}
        rivals = {j: (one.rival_row, j) for j, one in odds.items() if one}
        asked = [pair for pair in (*pairs, *rivals.values()) if min(pair) >= 0]
        explained = system.explain(self._resolution, asked) if asked else []
        found: dict[Any, Explanation] = dict(zip(asked, explained, strict=True))
        return [
            self._with_plain(link, found.get((i, j), link), found.get(rivals.get(j)), odds[j])
            for link, (i, j) in zip(links, pairs, strict=True)
        ]

    def _odds(self, row: int) -> _Odds | None:
        """An entity has the probabilities of all its candidates. None if no model ranked them."""
        if not (found := self._resolution.candidates):
            return None
        totals, best = defaultdict[int, float](float), dict[int, int]()
        candidates = range(*np.searchsorted(found.anaphors, [row, row + 1]))
        for at in sorted(candidates, key=self._shares.item):
            span = found.spans[found.antecedents[at]]
            key = id(self._entity.get(span) or self._named_by_part(span, found.spans[row]) or span)
            totals[key] += self._shares[at]
            best[key] = found.antecedents.item(at)
        nothing = 1 - sum(totals.values())
        own = totals.pop(id(self._entity.get(found.spans[row])), 0)
        rival = max(totals, key=totals.__getitem__, default=0)
        return _Odds(own, totals[rival], nothing, best.get(rival, -1))

    def _named_by_part(self, span: Span, mention: Span) -> Entity | None:
        """The mention's entity, if the span is in its name: "Nora" is no rival of Nora Vell."""
        entity = self._entity.get(mention)
        if entity and (entity.name or "").istitle():
            around = (one for one in self._before(mention, span[0] + 1)[-2:] if span[1] <= one[1])
            if any(around) and self._quoted(span)[1:-1] in _shown(entity.name or ""):
                return entity
        return None

    def _with_plain(
        self, link: Explanation, why: Explanation, rival: Explanation | None, odds: _Odds | None
    ) -> Explanation:
        mention, other, score = link.anaphor, link.antecedent, link.score or 0
        source = self._source.get((other, mention), Source.CALLER)
        if source in (Source.RULE, Source.CALLER):
            is_told = self._links_from[mention] > 1 or mention not in self._pronouns
            if is_told and other in self._participants and not self._links_from[other]:
                mention, other = other, mention  # In '"I agree," she said', "I" is in question.
            rule = why.path[0] if why.path and " " not in link.reason else f"{link.reason}."
            text = f"{self._verdict(mention, other, score)} A rule decided, with no rival."
            facts = [_capital(rule), self._place(mention, other)]
            return replace(why, plain=Plain(mention, text, facts))
        if odds and source is not Source.PAIR:  # A later stage has overruled the ranker's odds.
            odds = odds._replace(own=score, rival=min(odds.rival, 1 - score), nothing=0)
        text, name = self._verdict(mention, other, odds.own if odds else score), ""
        if odds and rival:
            name, cause = self._rival_name(rival), self._against(why, rival, odds)
            lead = "The first guess" if odds.rival > odds.own else "The next best"
            text += f" {lead} was {name} ({_percent(odds.rival)}){cause.rstrip('.')}."
        else:
            text += " There was no other candidate." if odds else " This model ranks no rivals."
        if odds and odds.nothing > max(odds.rival, _NOTABLE):
            text += f" It may also stand for nothing named before ({_percent(odds.nothing)})."
            if odds.nothing > odds.own:
                text += " The model is set to link in such doubt."
        text += self._doubt(mention, self._fuller(other))
        said = dict.fromkeys(self._said("for", why, _by_kind(why), {}))
        facts = [self._place(mention, other), *said][:3]
        return replace(why, runner_up=rival, plain=Plain(mention, text, facts, name))

    def _doubt(self, mention: Span, phrase: Span) -> str:
        """A pronoun may be sure of "her brother", and yet owe its name to a guess."""
        name, support = self._name(mention), self._support.get(phrase, 1)
        if mention not in self._pronouns or not name or self._quoted(phrase)[1:-1] in name:
            return ""
        doubt = f" That {self._quoted(phrase)} is {name} is less sure ({_percent(support)})."
        return doubt if support < 0.5 else ""

    def _against(self, why: Explanation, rival: Explanation, odds: _Odds) -> str:
        """Why the rival lost. A clash of gender or number is the easiest to see, so comes first."""
        if odds.rival < 0.01:
            return ""
        margins = Counter(agreement=0)  # Of equal margins, the first is said.
        margins.update(_by_kind(why))
        margins.subtract(_by_kind(rival))
        if margins["agreement"] > 0:
            margins["agreement"] = max(margins.values())
        latest = max([rival.antecedent, *self._before(rival.antecedent, why.anaphor[0])[-1:]])
        both = (f'"{text}"' for text in (rival.anaphor_text, rival.antecedent_text))
        values = {f"winner_{one.feature}": one.value for one in why.evidence}
        values["farther"] = latest[1] < why.antecedent[0]
        values["refused"] = '"' in rival.reason  # Only a rule's refusal quotes the text.
        values["outscored"] = (why.score or 0) > (rival.score or 0)
        # A refusal that quotes two pronouns may mean two others that are spelled the same.
        is_clear = rival.antecedent not in self._pronouns
        values["refusal_names_both"] = is_clear and all(text in rival.reason for text in both)
        values["winner"] = self._quoted(why.antecedent)
        values["loser"] = self._name(rival.antecedent) or self._quoted(rival.antecedent)
        weights = Counter(overruled=1) if odds.rival > odds.own else margins
        return next((f", but {one}" for one in self._said("against", rival, weights, values)), "")

    def _said(
        self, side: str, why: Explanation, weights: Counter[str], values: dict[str, Any]
    ) -> Iterator[str]:
        """A sentence for each kind of evidence that has one, the weightiest first."""
        values = values | {one.feature: one.value for one in why.evidence}
        mention, other = self._quoted(why.anaphor), self._quoted(why.antecedent)
        other = f"the earlier {other}" if other.casefold() == mention.casefold() else other
        names = {"mention": mention, "other": other, "name": self._name(why.anaphor) or "the other"}
        # The network outweighs all else, and would leave a reader with nothing to check.
        scaled = (weight / 4 if kind == "network" else weight for kind, weight in weights.items())
        least = _NOTABLE * max([*scaled, 0])
        for kind in (kind for kind, weight in weights.most_common() if weight > least):
            options = WORDING[side].get(kind, WORDING[side]["other"]).items()
            if said := next((said for test, said in options if _holds(test, values)), ""):
                said = said.format_map(values | names | {"feature": kind, "reason": why.reason})
                yield _capital(said) if side == "for" else said

    def _verdict(self, mention: Span, other: Span, probability: float) -> str:
        name, quoted = self._name(mention), self._quoted(mention)
        if not name or name.strip("“”").casefold() == quoted[1:-1].casefold():
            other = self._fuller(other)
            side = "earlier" if other < mention else "later"
            unnamed = ", which is never named" if not name and other in self._pronouns else ""
            name = f"the same as the {side} {self._quoted(other)}{unnamed}"
        return f"{quoted} is {name}" + (f" ({_percent(probability)})." if probability < 1 else ".")

    def _place(self, mention: Span, other: Span) -> str:
        """Where the other end is, and if that is a pronoun too, the last fuller phrase."""
        ends = [other, self._fuller(other)]
        places = dict.fromkeys(f"{self._quoted(one)} {self._where(mention, one)}" for one in ends)
        verb = "points back" if other < mention else "is tied"
        return f"It {verb} to {', and so to '.join(places)}."

    def _fuller(self, span: Span) -> Span:
        """For a pronoun, the last mention of its entity that is none."""
        earlier = reversed(self._before(span, span[0] + 1))
        fuller = (one for one in (span, *earlier) if one not in self._pronouns)
        return next(fuller, span)

    def _before(self, member: Span, word: int) -> list[Span]:
        """The last few mentions of this one's entity that start before a word."""
        if (entity := self._entity.get(member)) is None:
            return []
        end = bisect_left(entity.mentions, word, key=attrgetter("start"))
        near = entity.mentions[max(end - _LOOKS_BACK, 0) : end]
        return [(one.start, one.end) for one in near]

    def _rival_name(self, rival: Explanation) -> str:
        name = self._name(rival.antecedent)
        if name and name != self._name(rival.anaphor):
            return name
        place = f"{self._quoted(rival.antecedent)} {self._where(rival.anaphor, rival.antecedent)}"
        if name:
            return f"another entity called {name}, at {place}"
        return f"something unnamed, {place}" if rival.antecedent in self._pronouns else place

    def _where(self, mention: Span, other: Span) -> str:
        starts = self._sentences
        apart = bisect_right(starts, mention[0]) - bisect_right(starts, other[0])
        near = {0: "in the same sentence", 1: "in the sentence before", -1: "in the next sentence"}
        return near.get(apart, f"{abs(apart):,} sentences {'earlier' if apart > 0 else 'later'}")

    def _name(self, span: Span) -> str | None:
        entity = self._entity.get(span)
        if not entity or not entity.name:
            return None
        is_spoken = entity.name.lower().startswith(("my ", "our ", "your "))  # Not the reader's.
        return f"“{_shown(entity.name)}”" if is_spoken else _shown(entity.name)

    def _quoted(self, span: Span) -> str:
        """As the text has it. The system saw spaced words, and nouns in place of code."""
        text, offsets = self._document.text or "", self._document.offsets or []
        return f"“{_shown(text[offsets[span[0]][0] : offsets[span[1] - 1][1]])}”"


def _by_kind(why: Explanation) -> Counter[str]:
    """The contributions, summed. A model with no features at all goes by the wording alone."""
    totals: Any = Counter()
    for name, _, contribution in why.evidence:
        group = FEATURES[name].group if name in FEATURES else name.partition("_")[0]
        totals[_KIND_OF.get(name) or _KIND_OF.get(group, name)] += contribution or 0
    if not any(one.feature in FEATURES for one in why.evidence):
        totals = Counter({"network": 1 + (why.score or 0)})
    del totals["untold"]
    return totals


def _holds(test: str, values: dict[str, Any]) -> bool:
    """A test such as "i_role=subject,object alias=True" asks each feature for one of its values."""
    terms = (term.partition("=") for term in test.split())
    return all(str(values.get(name)) in allowed.split(",") for name, _, allowed in terms)


def _capital(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


def _shown(phrase: str) -> str:
    """One short line. A right-to-left phrase is isolated, or it would reorder its neighbours."""
    line = " ".join(phrase.split())
    line = f"{line.partition(', ')[0]}…" if len(line) > 40 and ", " in line else line
    line = line if len(line) <= 60 else f"{line[:57].rsplit(' ', 1)[0]}…"
    is_reversed = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in line)
    return f"\u2068{line}\u2069" if is_reversed else line
