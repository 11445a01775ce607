"""The ways in which a document writes names, and what each way shows of its bearer."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from corefkit.english.dialogue import Dialogue
from corefkit.english.lexicon import COMPANY_SUFFIXES
from corefkit.english.names import Name, name_span, parse_name
from corefkit.mentions import Word
from corefkit.mentions.categories import Animacy, Gender, Number
from corefkit.mentions.table import Mentions
from corefkit.syntax.tokens import Tokens
from corefkit.wordlists import first_names, noun_supersenses

_LABELS = {"PERSON": 1.0, "GPE": -0.7, "LOC": -1.0, "FAC": -1.0, "ORG": -0.5, "DATE": -2.0}


@dataclass(eq=False)
class Variant:
    """One way of writing a name, with the rows where it stands."""

    name: Name
    rows: list[int] = field(default_factory=list)
    lean: float = 0.0
    """Evidence of gender from the pronouns that follow it: positive for a woman."""

    @property
    def gender(self) -> Gender:
        """What its title says, or else what many pronouns agree on."""
        if self.name.gender or abs(self.lean) < max(3, 0.04 * len(self.rows)):
            return self.name.gender
        return Gender.FEMALE if self.lean > 0 else Gender.MALE


def find_variants(mentions: Mentions) -> list[Variant]:
    tokens, variants = mentions.tokens, dict[Name, Variant]()
    leans, uses, places = _pronoun_leans(mentions), Counter(tokens.words), mentions.once(name_heads)
    firms = {
        tokens.lower[start] for start, end, label in tokens.entities if _is_firm(tokens, end, label)
    }
    for row, head in places.items():
        start, end = mentions.spans[row]
        first, last = name_span(tokens, start, end, head)
        while first < last and _is_plain_word(tokens, first, last, uses):
            first += 1
        name = parse_name(tuple(tokens.words[first:last]))
        if not name.words or name.words[-1] in COMPANY_SUFFIXES or name.words == ("i",):
            continue
        # Thorne Hall, "in Washington" and the Ford that sells cars are not the people so named.
        label, is_bare = mentions.entity_label[row], last - first == 1
        is_part = tokens.deps[head] == "compound" and tokens.tags[last : last + 1] == ["NNP"]
        is_place = label == "GPE" and tokens.lower[first - 1] in ("in", "near")
        if is_part or (is_bare and (is_place or (label == "ORG" and name.words[0] in firms))):
            continue
        variant = variants.setdefault(name, Variant(name))
        variant.rows.append(row)
        variant.lean += leans.get(row, 0)
    # A common noun has a capital at the start of a sentence, but is seldom tagged as a name.
    is_proper = tokens.codes.has_tag("NNP NNPS")
    return [
        variant
        for variant in variants.values()
        if is_proper[[places[row] for row in variant.rows]].mean() > 0.3
    ]


def name_heads(mentions: Mentions) -> dict[int, int]:
    """The rows that may have a name, each with its head: "Ada" in "her sister, Ada" too."""
    tokens, heads = mentions.tokens, {}
    single = ~mentions.is_coordination & ~mentions.is_pronoun
    for row in np.flatnonzero(single).tolist():
        _, end, head = mentions.found[row]
        if tokens.words[head].istitle() or tokens.tags[head].startswith("NNP"):
            heads[row] = head
        elif end > head + 1 and (apposed := tokens.child(head, "appos")) and apposed < end:
            is_one = (
                mentions.number[row] != Number.PLURAL and mentions.animacy[row] == Animacy.ANIMATE
            )
            if is_one and tokens.tags[apposed] == "NNP":
                heads[row] = apposed
    return heads


def _is_firm(tokens: Tokens, end: int, label: str) -> bool:
    return label == "ORG" and tokens.lower[end - 1].rstrip(".") in COMPANY_SUFFIXES


def _is_plain_word(tokens: Tokens, at: int, end: int, uses: Counter[str]) -> bool:
    """Whether only the tagger, or its place in the sentence, makes a word look like a name."""
    word = tokens.words[at]
    if word.islower():
        return len(word) < 3 or (at + 1 == end and word not in first_names())
    opens = not at or not tokens.words[at - 1][-1].isalnum()
    return opens and uses[tokens.lower[at]] > uses[word] and bool(parse_name((word,)).words)


def _pronoun_leans(mentions: Mentions) -> Counter[int]:
    """1 for a subject that "she" or "her own" follows before any other name, and -1 for "he"."""
    he, she = mentions.pronoun == Word.HE, mentions.pronoun == Word.SHE
    rows = np.flatnonzero(he | she | mentions.is_name)
    names, following = rows[:-1], rows[1:]
    codes = mentions.tokens.codes
    is_subject, is_object = codes.has_dep("nsubj"), codes.has_dep("dobj pobj dative")
    turn = mentions.once(Dialogue).turn_of
    telling = (
        mentions.is_name[names]
        & is_subject[mentions.head[names]]
        & ~is_object[mentions.head[following]]
        & (mentions.sentence[following] - mentions.sentence[names] <= 1)
        & (turn[names] == turn[following])
    )
    leans = she[following].astype(int) - he[following]
    return Counter(dict(zip(names[telling].tolist(), leans[telling].tolist(), strict=True)))


def _tagged_rows(mentions: Mentions) -> set[int]:
    return {turn.speaker for turn in mentions.once(Dialogue).turns}


def personhood(mentions: Mentions, variant: Variant) -> float:
    """Positive if the name is more likely a person's than a place's, a firm's or a family's."""
    name, tokens, total = variant.name, mentions.tokens, 0.0
    rows = variant.rows[:: len(variant.rows) // 30 + 1]
    for row in rows:
        start, _, head = mentions.found[row]
        he, she, it, they = mentions.pronoun_scores[row].tolist()
        total += _LABELS.get(mentions.entity_label[row], -0.3 * bool(mentions.entity_label[row]))
        total += max(-1.0, min(1.0, (max(he, she) - max(it, they)) / 3))
        total += 0.7 * (tokens.deps[head] in ("nsubj", "poss"))
        total += 2 * (row in mentions.once(_tagged_rows))
        total += not mentions.is_name[row] and mentions.animacy[row] == Animacy.ANIMATE
        total -= 2 * (tokens.lower[start - 1] in ("in", "at", "near", "into"))
        total -= (
            tokens.lower[start] in ("the", "a", "an") and mentions.is_name[row] and not name.titles
        )
        total -= 3 * (mentions.number[row] == Number.PLURAL and tokens.lower[start] == "the")
    listed = name.words[0] in first_names()
    common = not listed and name.words[0] in noun_supersenses()
    return total / len(rows) + 1.5 * bool(name.titles) + 0.3 * listed - 0.7 * common
