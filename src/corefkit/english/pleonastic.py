"""Recognising the "it" that refers to nothing."""

from collections.abc import Iterator

from corefkit.english.lexicon import words
from corefkit.syntax.tokens import Tokens

_WEATHER = words(
    "rain rains rained raining snow snows snowed snowing hail hailed hailing drizzling drizzled "
    "thundering sunny cloudy foggy windy rainy snowy noon midnight o'clock dusk dawn"
)
_RAISING = words(
    "seem seems seemed appear appears appeared happen happens happened turn turns turned follows "
    "look looks looked sounds sounded occurred occurs remains matter matters follow followed "
    "mattered remained help helps helped strikes struck surprises surprised emerged transpired"
)
_TAKING = words("take takes took taken taking")
_JUDGING = words(
    "make makes made making find finds found finding think thought consider considered deem"
)
_BE = words("be is was 's been being become becomes became")
_REPORTED = words(
    "said believed thought known reported estimated expected assumed argued noted suggested "
    "recommended hoped decided agreed found shown claimed understood announced rumoured rumored "
    "proposed hypothesized hypothesised observed recognized recognised accepted established "
    "revealed confirmed concluded predicted feared alleged determined discovered stated written"
)
_ADVISED = words("recommended advised suggested preferred discouraged forbidden prohibited up")


def is_pleonastic(tokens: Tokens, word: int) -> bool:
    """True for the "it" of "it rains", "it is clear that …" and "made it hard to …"."""
    return tokens.lower[word] == "it" and (_by_parse(tokens, word) or _by_words(tokens, word))


def _by_parse(tokens: Tokens, word: int) -> bool:
    verb = tokens.heads[word]
    if tokens.deps[word] == "expl":
        return True
    if tokens.deps[word] not in ("nsubj", "nsubjpass"):
        return False
    if tokens.lower[verb] in _WEATHER:
        return True
    if tokens.tags[verb].startswith("JJ"):
        has_clause = _has_clause(tokens, verb) or tokens.lower[verb + 1 : verb + 2] == ["to"]
        return tokens.lower[tokens.heads[verb]] in _JUDGING and has_clause
    # "It is said that …" is empty, but "it said that …" is a firm or a court.
    is_passive = tokens.deps[word] == "nsubjpass"
    if tokens.lower[verb] in (_REPORTED if is_passive else _RAISING):
        return _has_clause(tokens, verb, infinitives=False)
    if tokens.lower[verb] in _TAKING:
        return _has_clause(tokens, verb)
    predicate = tokens.child(verb, "acomp", "attr")
    if predicate is None or tokens.lower[verb] not in _BE | _RAISING:
        return False
    if tokens.lower[predicate] in _WEATHER or tokens.lower[predicate] == "time":
        return True
    is_named = tokens.tags[predicate].startswith(("NNP", "PRP"))
    if is_named and tokens.lower[predicate + 1 : predicate + 2] in (["who"], ["that"]):
        return True  # A cleft, as in "it was Ada who rang".
    if tokens.child(predicate, "advmod") is not None and tokens.lower[predicate - 1] == "too":
        return False  # "It is too heavy to lift" is about something.
    return _has_clause(tokens, verb) or _has_clause(tokens, predicate, infinitives=False)


def _by_words(tokens: Tokens, word: int) -> bool:
    """The parser may attach a later clause anywhere, so this goes by the words that follow."""
    rest = [*_following(tokens, word), ("", ""), ("", ""), ("", "")]
    (first, first_tag), (second, second_tag), (third, _) = rest[:3]
    opens_clause = [one in (("whether", "IN"), ("that", "IN")) for one in rest]
    if word and tokens.lower[word - 1] in _JUDGING and first_tag.startswith("JJ"):
        return second in ("to", "for", "that")  # "They make it easy to err."
    if tokens.deps[word] not in ("nsubj", "nsubjpass"):
        return False
    if first in _RAISING:
        return any(opens_clause[:3])  # "It does not follow that …"
    return (
        first in _BE
        and (
            opens_clause[1]  # "It may be that …"
            or second == "because"
            or (
                second_tag.startswith("JJ") and any(opens_clause[2:4])
            )  # "It is worth noting that …"
            or (second in _ADVISED and third == "to")
        )
    )


def _following(tokens: Tokens, word: int) -> Iterator[tuple[str, str]]:
    """The next words of its clause with their tags, but for adverbs, auxiliaries and marks."""
    for at in range(word + 1, min(word + 10, tokens.sentence_spans[tokens.sentence[word]][1])):
        lower, tag = tokens.lower[at], tokens.tags[at]
        if lower in (",", ";", ":"):
            break
        is_auxiliary = tokens.deps[at] == "aux" and tag != "TO"
        is_adverb = tag in ("RB", "RBR") and lower != "up"
        if lower[-1].isalpha() and not (is_auxiliary or is_adverb):
            yield lower, tag


def _has_clause(tokens: Tokens, head: int, infinitives: bool = True) -> bool:
    """Whether a clause follows for which "it" could stand in."""
    for child in tokens.children[head]:
        if child < head:
            continue
        marker = tokens.child(child, "mark")
        opener = "" if marker is None else tokens.lower[marker]
        dep = tokens.deps[child]
        if dep == "ccomp" or (dep == "advcl" and opener in ("that", "whether", "like")):
            return True
        if infinitives and (dep == "xcomp" or (dep == "advcl" and opener == "for")):
            return True
    return False
