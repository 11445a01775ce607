"""Recognising the "it" that refers to nothing."""

from corefkit.english.lexicon import words
from corefkit.syntax.tokens import Tokens

_WEATHER = words(
    "rain rains rained raining snow snows snowed snowing hail hailed hailing drizzling drizzled "
    "thundering sunny cloudy foggy windy rainy snowy noon midnight o'clock dusk dawn"
)
_RAISING = words(
    "seem seems seemed appear appears appeared happen happens happened turn turns turned follows "
    "look looks looked sounds sounded occurred occurs remains matter matters"
)
_TAKING = words("take takes took taken taking")
_JUDGING = words("make makes made making find finds found think thought consider considered deem")
_BE = words("be is was 's been being become becomes became")
_REPORTED = words(
    "said believed thought known reported estimated expected assumed argued noted suggested "
    "recommended hoped decided agreed found shown claimed understood announced rumoured rumored "
    "proposed hypothesized hypothesised observed recognized recognised accepted established "
    "revealed confirmed concluded predicted feared alleged determined discovered stated written"
)


def is_pleonastic(tokens: Tokens, word: int) -> bool:
    """True for the "it" of "it rains", "it is clear that …" and "made it hard to …"."""
    if tokens.lower[word] != "it":
        return False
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
    if tokens.lower[verb] in _RAISING | _REPORTED:
        return _has_clause(tokens, verb, infinitives=False)
    if tokens.lower[verb] in _TAKING:
        return _has_clause(tokens, verb)
    predicate = tokens.child(verb, "acomp", "attr")
    if predicate is None or tokens.lower[verb] not in _BE | _RAISING:
        return False
    if tokens.lower[predicate] in _WEATHER or tokens.lower[predicate] == "time":
        return True
    if tokens.child(predicate, "advmod") is not None and tokens.lower[predicate - 1] == "too":
        return False  # "It is too heavy to lift" is about something.
    return _has_clause(tokens, verb) or _has_clause(tokens, predicate, infinitives=False)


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
