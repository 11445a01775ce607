"""Links between the names of one thing: a person's variants, a firm's, acronyms and terms."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from corefkit.english.cast import Cast, Person
from corefkit.english.lexicon import QUOTATION_MARKS, words
from corefkit.english.names import name_heads, name_words
from corefkit.mentions.arcs import Arc
from corefkit.mentions.categories import Role
from corefkit.mentions.table import Mentions

_BEFORE_TERM = words("the a an each hereinafter hereafter referred to as called together or ,")
# A name that is less likely than this to be in a chain is left to the model. OntoNotes leaves out
# many names, such as those that modify a noun.
_LEAST_FOR_PERSON, _LEAST_FOR_THING = 0.15, 0.5
_CITATIONS = words("ibid ibid. id. idem supra infra cit. al.")
_NAMING = re.compile(
    r"(known( \w+ly)? as|(go|goes|went|known) by( the \w*name( of)?)?|nicknamed|call\w+ \w+self) "
    r"\W*(?P<name>[A-Z]\w+( [A-Z]\w+)*)"
)
_FADING, _LASTING = 0.5, 0.04
_LONGEST_DEFINED = 40


def name_links(mentions: Mentions) -> list[Arc]:
    return [*term_links(mentions), *person_links(mentions), *thing_links(mentions)]


def person_links(mentions: Mentions) -> Iterator[Arc]:
    """Link each name that can mean only one person to that person's last mention by name."""
    latest: dict[Person, int] = {}
    for row, people in _names_of_people(mentions):
        if len(people) == 1:
            if people[0] in latest:
                yield Arc(row, latest[people[0]], 0.98, "both are names of one person")
            latest[people[0]] = row


def shared_name_links(mentions: Mentions) -> Iterator[list[Arc]]:
    """For a name that several people share, a link to each of them, the most salient first.

    Each mention as a subject adds to a person's salience, which fades with every sentence. Where
    it has faded, the person whom the text names first and most often wins, as in a biography.
    """
    latest: dict[Person, tuple[int, float]] = {}
    standing: dict[Person, float] = {}
    sentence = mentions.sentence.tolist()
    weight = np.where((mentions.role == Role.SUBJECT) & mentions.is_name, 1, 0.1).tolist()

    def salience(person: Person, row: int) -> float:
        earlier, then = latest.get(person, (row, 0))
        return then * _FADING ** (sentence[row] - sentence[earlier])

    for row, people in _names_of_people(mentions):
        if len(people) > 1:
            odds = {one: salience(one, row) + standing[one] for one in people if one in latest}
            people = sorted(odds, key=lambda one: -odds[one])
            reason = "of the people who have this name, this one is the most salient"
            yield [Arc(row, latest[one][0], 0.7, reason) for one in people]
        for person in people[:1]:
            latest[person] = row, salience(person, row) + weight[row]
            first = _LASTING * (1 if standing else 3)
            standing[person] = min(standing.get(person, first) + _LASTING * weight[row], 0.4)


def thing_links(mentions: Mentions) -> Iterator[Arc]:
    """Link a place's or a firm's name to itself, with or without "Ltd", and to its short forms."""
    people_of, latest = mentions.once(Cast).people_of, dict[str, int]()
    surnames = {person.surname for person in mentions.once(Cast).people}
    long_forms: dict[str, dict[str, int]] = defaultdict(dict)
    likely = (mentions.mention_score >= _LEAST_FOR_THING).tolist()
    names = mentions.is_name & ~mentions.is_coordination & ~mentions.once(fragments)
    for row in np.flatnonzero(names).tolist():
        name, full = mentions.bare_name[row], mentions.once(name_words)[row]
        is_firm = name != " ".join(full)
        if not is_firm:
            name = mentions.match_string[row].partition(" (")[0]
        short = name.upper() if mentions.tokens.words[mentions.heads[row]].isupper() else name
        # Only the context tells a firm from its founder.
        if likely[row] and row not in people_of and (is_firm or name not in surnames):
            if name in latest:
                yield Arc(row, latest[name], 0.9, "they are the same name")
            elif len(long_forms[short]) == 1:
                yield Arc(row, min(long_forms[short].values()), 0.9, "it is short for that name")
            latest[name] = row
            if is_firm and mentions.entity_label[row] == "ORG":
                long_forms[name.split()[0]][name] = row
        if initials := mentions.bare_acronym[row]:
            long_forms[initials.upper()][name] = row


def fragments(mentions: Mentions) -> np.ndarray:
    """Which mentions name nothing: the "Harbour" of "the Harbour Office", or an "Ibid."."""
    codes = mentions.tokens.codes
    is_part = codes.has_dep("compound")[mentions.head] & codes.has_tag("NNP NNPS")[mentions.end]
    is_part &= codes.entity_end[mentions.head] > mentions.end
    is_part &= mentions.entity_label != "PERSON"
    return is_part | np.isin(mentions.head_word, list(_CITATIONS))


def _names_of_people(mentions: Mentions) -> list[tuple[int, list[Person]]]:
    """In order, but for "Ada" where "her sister, Ada" is a mention too."""
    people_of, heads = mentions.once(Cast).people_of, mentions.once(name_heads)
    likely = (mentions.mention_score >= _LEAST_FOR_PERSON) | (mentions.own_speaker != "")
    widest = {heads[row]: row for row in sorted(people_of, reverse=True) if likely[row]}
    return [(row, people_of[row]) for row in sorted(widest.values())]


def defined_terms(mentions: Mentions) -> dict[int, int]:
    """For each use of a term, as in `Acme Ltd (the "Supplier")`, the row that it was defined as."""
    tokens, uses = mentions.tokens, {}
    defined: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for at in np.flatnonzero(tokens.codes.is_word("(")[:-1]).tolist():
        term, end = _term_in_brackets(tokens.words[at + 1 : at + 14])
        if term and (owner := _phrase_before(mentions, at, term)) is not None:
            defined[" ".join(term).lower()].append((at + end + 1, owner))
    for name, end, owner in _nicknames(mentions):
        defined[name].append((end, owner))
    if defined:
        for row, string in enumerate(mentions.match_string.tolist()):
            start, _, head = mentions.found[row]
            owners = [owner for end, owner in defined.get(string, ()) if end < start]
            refers = mentions.mention_score[row] >= _LEAST_FOR_PERSON and tokens.lower[
                start
            ] not in ("a", "an")
            if owners and refers and tokens.words[head][0].isupper():
                uses[row] = owners[-1]
    return uses


def _nicknames(mentions: Mentions) -> Iterator[tuple[str, int, int]]:
    """Each name as in "a porter known as Lofty", with where it ends and the porter's row."""
    tokens = mentions.tokens
    for verb in np.flatnonzero(tokens.codes.has_dep("acl relcl")).tolist():
        following = " ".join(tokens.words[verb : verb + 10])
        owner = mentions.row_of_head.get(tokens.heads[verb])
        if owner is not None and (found := _NAMING.match(following)):
            yield found["name"].lower(), verb + found[0].count(" "), owner


def term_links(mentions: Mentions) -> Iterator[Arc]:
    for row, owner in mentions.once(defined_terms).items():
        yield Arc(row, owner, 0.99, "the text defines this term for it")


def _term_in_brackets(following: list[str]) -> tuple[list[str], int]:
    """A quoted term or an acronym in the words after an opening bracket, and where they close."""
    end = following.index(")") if ")" in following else 0
    inside = following[:end]
    marks = [at for at, word in enumerate(inside) if word in QUOTATION_MARKS]
    if len(marks) == 2 and _BEFORE_TERM.issuperset(word.lower() for word in inside[: marks[0]]):
        term = inside[marks[0] + 1 : marks[1]]
        term = term[1:] if term[:1] in (["the"], ["The"]) else term
        return term if term and term[0][0].isupper() else [], end
    return inside if end == 1 and inside[0].isupper() and inside[0].isalpha() else [], end


def _phrase_before(mentions: Mentions, bracket: int, term: list[str]) -> int | None:
    """The mention that a definition follows: the widest that is a name, or else the widest."""
    tokens = mentions.tokens
    is_acronym = tokens.words[bracket + 1] == term[0]
    # In "Acme Ltd, a company registered in England (...)", the description is skipped.
    for at in () if is_acronym else range(bracket - 2, max(bracket - _LONGEST_DEFINED, 0), -1):
        if tokens.words[at] in (")", ";", ":") or tokens.sentence[at] != tokens.sentence[bracket]:
            break
        if tokens.words[at] == "," and tokens.lower[at + 1] in ("a", "an"):
            bracket = at
            break
    reach = len(term[0]) + 4 if is_acronym else _LONGEST_DEFINED
    last = int(np.searchsorted(mentions.start, bracket))
    rows = [
        row
        for row in range(max(last - 12, 0), last)
        if mentions.end[row] >= bracket - 1
        and bracket - reach < mentions.heads[row] < bracket
        and not mentions.is_coordination[row]
    ]
    if is_acronym:
        rows = [
            row
            for row in rows
            if _abbreviates(term[0], tokens.lower[mentions.start[row] : bracket])
        ]
        return rows[-1] if rows else None
    return next((row for row in rows if mentions.is_name[row]), rows[0] if rows else None)


def _abbreviates(acronym: str, name: list[str]) -> bool:
    initials = iter(word[0] for word in name)
    return len(acronym) > 1 and all(letter in initials for letter in acronym.lower())
