"""A document's people: which of its names are one person's, and which cannot be."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from corefkit.english.agreement import CERTAIN
from corefkit.english.dialogue import Dialogue
from corefkit.english.lexicon import COMPANY_SUFFIXES, words
from corefkit.english.names import (
    Name,
    firm_rows,
    is_short_for,
    listed_gender,
    name_heads,
    name_span,
    parse_label,
    parse_name,
    same_given_name,
)
from corefkit.mentions import Word
from corefkit.mentions.categories import (
    ENTITY_KINDS,
    Animacy,
    Gender,
    Number,
    Role,
    SemanticClass,
    among,
)
from corefkit.mentions.table import Mentions
from corefkit.syntax.tokens import Tokens
from corefkit.wordlists import first_names, nicknames, noun_supersenses

_WOMENS = words("mrs miss lady")
_NOBLE = words("sir dame lord lady")
# No one has two titles of one set: Mrs. Thorne is not Miss Thorne.
_EXCLUSIVE = (_WOMENS, words("mr sir lord master"))
_BEFORE_GIVEN_NAME = words(
    "sir dame lady lord aunt uncle cousin master miss mistress king queen prince princess sister "
    "brother don"
)
_ALIAS_CUES = words("as born née alias aka name called nicknamed")
_MOST_NAMESAKES = 20
_LABELS = {"PERSON": 1.0, "GPE": -0.7, "LOC": -1.0, "FAC": -1.0, "ORG": -0.5, "DATE": -2.0}


@dataclass(eq=False)
class Variant:
    """One way of writing a name, with the rows where it stands."""

    name: Name
    rows: list[int] = field(default_factory=list)
    lean: int = 0
    """Evidence of gender from the pronouns that follow it: positive for a woman."""
    is_husbands_name: bool = False
    """As "Mrs. John Dashwood" is."""

    @property
    def gender(self) -> Gender:
        return _evident_gender([self])


@dataclass(eq=False)
class Person:
    variants: list[Variant]
    given: tuple[str, ...] = ()
    surname: str = ""
    titles: set[str] = field(default_factory=set)
    suffix: str = ""
    is_alias: bool = False
    """The text brings the name in as someone's other name, so it sets no one apart."""

    @property
    def count(self) -> int:
        return sum(len(variant.rows) for variant in self.variants)

    @property
    def lean(self) -> int:
        return sum(variant.lean for variant in self.variants)

    def is_given(self, word: str) -> bool:
        """Whether this is the person's first name, or a nickname that the text uses for it."""
        firsts = (variant.name.words[0] for variant in self.variants)
        return bool(self.given) and word != self.surname and word in firsts

    @property
    def rows(self) -> list[int]:
        """The rows whose name can only be this person's, in order."""
        return sorted(row for variant in self.variants for row in variant.rows)

    @property
    def gender(self) -> Gender:
        """Known only where titles or many pronouns show it, taking all the names together."""
        return _evident_gender(self.variants)

    @property
    def likely_gender(self) -> Gender:
        """Failing that, what the list of first names says, and failing that a single pronoun."""
        listed = listed_gender(self.given[0] if self.given else "")
        return self.gender or listed or _gender_of(self.lean)


class People:
    """People, as their names alone show them. Place the names in the order of `fullest_first`."""

    def __init__(self) -> None:
        self.people: list[Person] = []
        self._by_word: dict[str, list[Person]] = defaultdict(list)
        self._by_initial: dict[str, set[str]] = defaultdict(set)
        self._titled_women: set[Person] = set()

    def place(self, variant: Variant, may_be_new: bool = True) -> list[Person]:
        """The people whom a name may mean. If there is just one, it is a name of theirs now."""
        fitting = self._fitting(variant)
        if not fitting and may_be_new:
            fitting = [Person([])]
            self.people += fitting
        if len(fitting) == 1:
            self._add(variant, fitting[0])
        return fitting

    def named(self, name: Name) -> list[Person]:
        """The people whom a name from outside the text may mean, such as a speaker's."""
        return self._fitting(Variant(name)) if name.words else []

    def _add(self, variant: Variant, person: Person) -> None:
        name, first = variant.name, variant.name.words[0]
        if variant.is_husbands_name:
            person.surname = " ".join(name.words)
        elif len(name.words) > 1 and not person.variants:
            person.given, person.surname = name.words[:-1], name.words[-1]
        elif not person.variants and _is_given_name(name):
            person.given = name.words
        elif not person.variants:
            person.surname = first
        elif len(name.words) > 1 and len(person.given[0]) == 1:
            person.given = name.words[:-1]
        person.variants.append(variant)
        # An old servant's one "Miss Ellen" does not make her unmarried.
        if len(variant.rows) > 2 or name.words != person.given[:1] or not person.surname:
            person.titles.update(name.titles)
        if person.titles & _WOMENS:
            self._titled_women.add(person)
        person.suffix = person.suffix or name.suffix
        for word in (*name.words, person.surname):
            namesakes = self._by_word[word]
            if word and person not in namesakes and len(namesakes) < _MOST_NAMESAKES:
                namesakes.append(person)
        # Only listed names have nicknames, and leaving out the rest keeps the search bounded.
        if person.given and (person.given[0] in first_names() or person.given[0] in nicknames()):
            self._by_initial[person.given[0][0]].add(person.given[0])

    def _fitting(self, variant: Variant) -> list[Person]:
        name = variant.name
        if variant.is_husbands_name:
            return self._by_word[" ".join(name.words)][:1]
        if len(name.words) > 1:
            namesakes = dict.fromkeys(self._by_word[name.words[-1]])
            found = [one for one in namesakes if _fits_full_name(name, one)]
            return [one for one in found if self._may_be(variant, one)]
        word = name.words[0]
        namesakes = dict.fromkeys(one for one in self._by_word[word] if self._may_be(variant, one))
        by_surname = [one for one in namesakes if one.surname == word]
        by_given = [one for one in namesakes if one.is_given(word)]
        if name.titles and not _BEFORE_GIVEN_NAME.intersection(name.titles):
            found = by_surname or by_given
        elif name.titles:
            found = by_given or by_surname
        else:
            found = by_given + self._called_by_surname(variant, by_surname)
        if not found and _is_given_name(name):
            found = [one for one in self._nicknamed(word) if self._may_be(variant, one)]
        return _narrowed(variant, found)

    def _called_by_surname(self, variant: Variant, people: list[Person]) -> list[Person]:
        """A text that calls its women Mrs. and Miss seldom calls one by her bare surname."""
        is_formal = len(self._titled_women) > 1
        likely = [
            one
            for one in people
            if one not in self._titled_women
            and not (is_formal and one.likely_gender == Gender.FEMALE)
        ]
        is_womans = variant.lean > 0 or not (variant.lean or is_formal or len(variant.rows) > 2)
        return likely or (people if is_womans else [])

    def _nicknamed(self, word: str) -> list[Person]:
        """The people for whose given name this is short, or the reverse."""
        near = {*self._by_initial[word[0]], *nicknames().get(word, ())}
        names = sorted(one for one in near if is_short_for(word, one) or is_short_for(one, word))
        return [one for name in names for one in self._by_word[name] if one.given[:1] == (name,)]

    def _may_be(self, variant: Variant, person: Person) -> bool:
        return not (_contradicts(variant, person) or _lacks_usual_title(variant.name, person))


class Cast(People):
    """`people_of` has the people whom each name may mean: one, or all who share a bare surname."""

    def __init__(self, mentions: Mentions) -> None:
        super().__init__()
        self._mentions = mentions
        self.people_of: dict[int, list[Person]] = {}
        self.name_of: dict[int, Name] = {}
        for variant in fullest_first(find_variants(mentions)):
            personal = personhood(mentions, variant)
            may_be_new = personal > 0 or bool(self._by_word[" ".join(variant.name.words)])
            if personal > -0.7 and (fitting := self.place(variant, may_be_new)):
                self.people_of |= dict.fromkeys(variant.rows, fitting)
                self.name_of |= dict.fromkeys(variant.rows, variant.name)
        for person in self.people:
            person.is_alias = person.count < 6 and _introduces_alias(mentions, person.rows[0])
        labels = filter(None, dict.fromkeys(mentions.tokens.speakers or ()))
        meant = {label: self.named(parse_label(label)) for label in labels}
        self.speakers = {label: found[0] for label, found in meant.items() if len(found) == 1}
        """The person whom each given speaker's label names, where it names just one."""

    @cached_property
    def certain_genders(self) -> np.ndarray:
        """The gender of each "he" and "she", each "wife" or "uncle", and each name of a person."""
        mentions = self._mentions
        is_plain = (mentions.number == Number.SINGULAR) & (abs(mentions.femininity) >= CERTAIN)
        genders = np.where(is_plain & ~mentions.is_name, mentions.gender, Gender.UNKNOWN)
        for person in self.people:
            genders[person.rows] = person.gender or genders[person.rows]
        return genders

    @cached_property
    def classes(self) -> np.ndarray:
        """`semantic_class`, but that a name of one of the people is always a person."""
        classes = self._mentions.semantic_class.copy()
        classes[list(self.people_of)] = SemanticClass.PERSON
        return classes

    def genders(self, entity: Sequence[int]) -> np.ndarray:
        """Each entity's gender by the vote of all its mentions. `entity` has each row's number."""
        certain = self.certain_genders
        genders = np.where(certain, certain, self._mentions.gender)
        votes = np.select([genders == Gender.FEMALE, genders == Gender.MALE], [1, -1])
        total = np.bincount(np.array(entity, dtype=np.intp), votes * np.where(certain, 1, 0.1))
        return np.select([total > 0, total < 0], [Gender.FEMALE, Gender.MALE], Gender.UNKNOWN)

    def kinds(self, entity: Sequence[int]) -> list[str | None]:
        """Likewise "person", "organisation", "place" or "other", or None if no mention shows it."""
        mentions, tokens = self._mentions, self._mentions.tokens
        votes: list[Counter[str]] = [Counter() for _ in range(max(entity, default=-1) + 1)]
        # A firm says "we" and is addressed as "you", and anyone may be "the Supplier".
        weak = among(mentions.pronoun, Word.WE, Word.YOU)
        for row in np.flatnonzero(self.classes).tolist():
            head, kind = mentions.heads[row], ENTITY_KINDS.get(self.classes[row], "other")
            is_term = tokens.lower[head - 1] == "the" and tokens.words[head].istitle()
            votes[entity[row]][kind] += 1 if weak[row] or is_term else 100
        kinds = [max(tally, key=tally.__getitem__, default=None) for tally in votes]

        def having(chosen: np.ndarray) -> set[int]:
            return {entity[row] for row in np.flatnonzero(chosen).tolist()}

        # The recogniser takes many a firm for a person, but no person is "Ltd", or only ever "it".
        is_it = mentions.pronoun == Word.IT
        only_it = having(is_it) - having(mentions.is_pronoun & ~is_it)
        firms = {one for one in only_it & having(mentions.is_name) if kinds[one] == "person"}
        for one in firms.union(entity[row] for row in mentions.once(firm_rows)):
            kinds[one] = "organisation"
        # "Clara and her father" are people, whatever Clara was taken for.
        for row in np.flatnonzero(mentions.is_coordination).tolist():
            other = mentions.row_of_head.get(tokens.child(mentions.heads[row], "conj") or -1)
            if other is not None and kinds[entity[other]] == "person":
                kinds[entity[row]] = "person"
        return kinds

    def _may_be(self, variant: Variant, person: Person) -> bool:
        if not super()._may_be(variant, person):
            return False
        if person.suffix != "jr" or variant.name.suffix or len(variant.name.words) == 1:
            return True
        # A son comes in with his "Jr.", so a namesake who acts before that is the father.
        first, role = person.rows[0], self._mentions.role
        return not any(row < first and role[row] == Role.SUBJECT for row in variant.rows)


def _introduces_alias(mentions: Mentions, row: int) -> bool:
    """Whether a name stands after "known as" or the like, or in brackets."""
    start = mentions.found[row][0]
    before = mentions.tokens.lower[max(start - 12, 0) : start]
    return before.count("(") > before.count(")") or not _ALIAS_CUES.isdisjoint(before[-2:])


def fullest_first(variants: list[Variant]) -> list[Variant]:
    """Fuller names come first, so that a short one meets everyone whom it may mean."""
    given_names = {one.name.words[0] for one in variants if len(one.name.words) > 1}
    leans = Counter[str]()
    for variant in variants:
        leans[variant.name.words[0]] += 0 if variant.name.titles else variant.lean
    for variant in variants:
        titles, (first, *others), _ = variant.name
        gender = listed_gender(first) or _gender_of(leans[first])
        variant.is_husbands_name = "mrs" in titles and bool(others) and gender == Gender.MALE

    def fullness(variant: Variant) -> tuple[int, bool, bool, float, int]:
        name = variant.name
        spelled_out = len(name.words[0]) > 1
        # A given name settles before a title and surname, which must not be used beside it.
        given = len(name.words) == 1 and name.words[0] in given_names and _is_given_name(name)
        rank = 2 * given + bool(name.titles) + 0.5 * ("miss" in name.titles)
        return len(name.words), spelled_out, bool(name.suffix), rank, len(variant.rows)

    return sorted(variants, key=fullness, reverse=True)


def _is_given_name(name: Name) -> bool:
    """Whether a name of one word may be a given name."""
    if not name.titles:
        return True
    fits_title = name.gender in (Gender.UNKNOWN, listed_gender(name.words[0]))
    return name.titles[-1] in _BEFORE_GIVEN_NAME and name.words[0] in first_names() and fits_title


def _fits_full_name(name: Name, person: Person) -> bool:
    """Whether its words are among the person's in order, allowing for initials and nicknames."""
    if not person.given:
        return False
    middles = name.words[1:-1], person.given[1:]
    if (
        all(middles)
        and same_given_name(name.words[0], person.given[0])
        and not same_given_name(middles[0][0], middles[1][0])
    ):
        return False  # George W. Bush is not George H. W. Bush.
    theirs = iter((*person.given, person.surname))
    in_order = all(any(same_given_name(word, other) for other in theirs) for word in name.words)
    # García Márquez and Scott Fitzgerald leave out the first name, but Walter Elliot is not
    # William Walter Elliot.
    first = name.words[0]
    may_begin = person.titles == set(name.titles) or first not in first_names()
    is_ending = first in person.given and may_begin
    return in_order and (is_ending or same_given_name(first, person.given[0]))


def _contradicts(variant: Variant, person: Person) -> bool:
    """Whether the name and the person differ in gender, generation or title."""
    name = variant.name
    # A likely gender may be wrong, so it counts only against a surname, which relatives share.
    by_list = set(name.words).isdisjoint(person.given)
    genders = {variant.gender, person.likely_gender if by_list else person.gender}
    if genders == {Gender.MALE, Gender.FEMALE}:
        return True
    if name.suffix and person.suffix not in ("", name.suffix):
        return True
    pairs = ((titles.intersection(name.titles), titles & person.titles) for titles in _EXCLUSIVE)
    return any(own and theirs and not own & theirs for own, theirs in pairs)


def _lacks_usual_title(name: Name, person: Person) -> bool:
    """A text that has Lady Catherine on every page means someone else by Catherine."""
    if name.titles or len(name.words) > 1 or name.words == (person.surname,):
        return False
    usual = (one.name for one in person.variants if len(one.rows) > 10)
    return any(one.words == person.given[:1] and _NOBLE.intersection(one.titles) for one in usual)


def _narrowed(variant: Variant, people: list[Person]) -> list[Person]:
    """Of several people whom a short name fits, those whom it is likely to mean."""
    name = variant.name
    if len(people) < 2:
        return people
    titled = [one for one in people if one.titles.intersection(name.titles)]
    if "miss" in name.titles and len(titled) > 1:
        # Miss Bennet is the eldest, and only her younger sisters are Miss Mary and Miss Lydia.
        titled = [one for one in people if one not in titled and one.count > 10] or titled
    people = titled or people
    first, *others = sorted(people, key=lambda one: -one.count)
    rest = sum(one.count for one in others)
    is_usual_name = len(variant.rows) > 2 * rest + 5 and first.count >= rest
    return [first] if is_usual_name or first.count > 3 * rest + 5 else people


def _evident_gender(variants: list[Variant]) -> Gender:
    """What the titles of one person's names say, or else what many pronouns after them agree on."""
    lean, uses = sum(one.lean for one in variants), sum(len(one.rows) for one in variants)
    titled = next((one.name.gender for one in variants if one.name.gender), Gender.UNKNOWN)
    return titled or _gender_of(lean if abs(lean) >= max(3, 0.04 * uses) else 0)


def _gender_of(lean: float) -> Gender:
    return Gender.FEMALE if lean > 0 else Gender.MALE if lean < 0 else Gender.UNKNOWN


def find_variants(mentions: Mentions) -> list[Variant]:
    tokens, variants = mentions.tokens, dict[Name, Variant]()
    leans, uses, places = _pronoun_leans(mentions), Counter(tokens.words), mentions.once(name_heads)
    firms = {mentions.bare_name[row].split()[0] for row in mentions.once(firm_rows)}
    for row, head in places.items():
        start, end, own_head = mentions.found[row]
        is_one = mentions.number[row] != Number.PLURAL and mentions.animacy[row] == Animacy.ANIMATE
        if head != own_head and not is_one:
            continue  # The name in "the firms, Acme among them" is not the whole phrase's.
        first, last = name_span(tokens, start, end, head)
        while first < last and _is_plain_word(tokens, first, last, uses):
            first += 1
        name = parse_name(tuple(tokens.words[first:last]))
        if not name.words or name.words[-1] in COMPANY_SUFFIXES or name.words == ("i",):
            continue
        # Thorne Hall and the Ford that sells cars are not the people so named.
        is_short_firm = last - first == 1 and name.words[0] in firms
        is_firm = is_short_firm and mentions.entity_label[row] in ("ORG", "GPE")
        if is_firm or tokens.name_goes_on(last):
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
    codes = mentions.tokens.codes
    is_subject, is_object = codes.has_dep("nsubj"), codes.has_dep("dobj pobj dative")
    # An object pronoun is seldom the subject before it, and a part of a name is no other name.
    is_whole = ~codes.has_dep("compound nmod")[mentions.head]
    rows = np.flatnonzero(((he | she) & ~is_object[mentions.head]) | (mentions.is_name & is_whole))
    names, following = rows[:-1], rows[1:]
    turn = mentions.once(Dialogue).turn_of
    telling = (
        mentions.is_name[names]
        & is_subject[mentions.head[names]]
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
        total += not mentions.is_name[row] and mentions.animacy[row] == Animacy.ANIMATE
        total -= 2 * (tokens.lower[start - 1] in ("in", "at", "near", "into"))
        total -= (
            tokens.lower[start] in ("the", "a", "an") and mentions.is_name[row] and not name.titles
        )
    # The recogniser takes May for a month and Florence for a city, however often they speak.
    if sum(row in mentions.once(_tagged_rows) for row in variant.rows) > 2:
        return 1
    listed = name.words[0] in first_names()
    common = not listed and name.words[0] in noun_supersenses()
    return total / len(rows) + 1.5 * bool(name.titles) + 0.3 * listed - 0.7 * common
