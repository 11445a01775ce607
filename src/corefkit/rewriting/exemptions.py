"""The pronouns that rewriting leaves alone, whatever chain they are in."""

from corefkit.english.lexicon import PRONOUNS, words
from corefkit.english.pleonastic import is_pleonastic
from corefkit.reading.prose import Prose
from corefkit.rewriting.grammar import is_possessive, opens_sentence
from corefkit.syntax.tokens import Tokens
from corefkit.wordlists import noun_supersenses

_OPENING_QUOTES = words("\" “ ‘ ' `` ` «")
_CLOSING_QUOTES = words("\" ” ’ ' '' »")
_JOINERS = words("/ - _ \\ @ =")
_SEPARATORS = words("/ , and or")
_THIRD_PERSON = {word for word, pronoun in PRONOUNS.items() if pronoun.person == 3} - words(
    "this that these those"
)
_LINGUISTIC = words("word words term pronoun pronouns")
_WORKS = words(
    "titled entitled called named book novel story poem essay article paper chapter song single "
    "album film movie play episode series painting"
)
_LONGEST_TITLE = 14
_LINKING = words(
    "be is was 's been seem seems seemed appear appears appeared happen happens happened"
)
_IMPERSONAL = words(
    "follow follows followed matter matters mattered remain remains remained help helps helped "
    "occur occurs occurred strike strikes struck surprise surprises surprised emerged transpired"
)
_JUDGING = words("make makes made making find finds found finding")
_ADVISED = words("recommended advised suggested preferred discouraged forbidden prohibited up")
_QUANTIFIERS = words("each every everyone everybody anyone anybody nobody whoever")
_GIVING = words(
    "give gives gave given giving send sends sent sending offer offers offered offering hand hands "
    "handed lend lends lent owe owes owed teach teaches taught"
)
_COURTESIES = words("thank see bless mind")
_IDIOMS = {
    ("worth", ""), ("damn", ""), ("hit", "off"), ("take", "that"), ("take", "easy"),
    ("took", "that"), ("to", "that"), ("has", "that"), ("call", "quits"), ("called", "quits"),
    ("make", "to"), ("makes", "to"), ("made", "to"), ("when", "comes"), ("when", "came"),
    ("do", ""), ("doing", ""), ("done", ""),
}  # fmt: skip
"""The words before and after an "it" that refers to nothing, or to a deed. "" is any word."""


def is_exempt(prose: Prose, tokens: Tokens, word: int) -> bool:
    return (
        _is_in_title(tokens, word)
        or _is_part_of_a_word(prose, tokens, word)
        or _is_in_list_of_pronouns(tokens, word)
        or _is_only_mentioned(tokens, word)
        or _is_in_tag_question(tokens, word)
        or _is_in_idiom(tokens, word)
        or _is_bound_by_a_quantifier(tokens, word)
        or _may_be_a_recipient(tokens, word)
        or (tokens.lower[word] == "it" and _is_empty_it(tokens, word))
    )


def _at(tokens: Tokens, word: int) -> str:
    return tokens.lower[word] if 0 <= word < len(tokens) else ""


def _is_in_title(tokens: Tokens, word: int) -> bool:
    """As in "The Miller and His Shadow", "Her Majesty" and the essay "How we lost it"."""
    written, governor = tokens.words[word], tokens.heads[word]
    if written.istitle() and written != "I" and not opens_sentence(tokens, word):
        # After a symbol or a number, the parser may have missed the start of a sentence.
        return tokens.words[word - 1][-1].isalpha() or tokens.words[word - 1] == ","
    if written.istitle() and governor > word and tokens.words[governor].istitle():
        is_common = tokens.lower[governor].removesuffix("s") in noun_supersenses()
        if tokens.deps[word] != "poss" or (is_common and governor == word + 1):
            return tokens.deps[word] in ("poss", "nsubj", "nsubjpass", "compound", "nmod")
    for at in range(word - 1, max(word - _LONGEST_TITLE, 0), -1):
        if tokens.words[at] in _OPENING_QUOTES | _CLOSING_QUOTES:
            closes = _CLOSING_QUOTES.intersection(tokens.words[word : at + _LONGEST_TITLE])
            return tokens.lower[at - 1] in _WORKS and tokens.tags[at] != "POS" and bool(closes)
    return False


def _is_part_of_a_word(prose: Prose, tokens: Tokens, word: int) -> bool:
    """As in "s/he", "he-goat" and "know-it-all"."""
    return any(
        _at(tokens, mark) in _JOINERS
        and tokens.tags[mark] != ":"  # The tag of a dash.
        and _at(tokens, other).isalnum()
        and not (prose.space_before(mark) or prose.space_before(mark + 1))
        for mark, other in ((word - 1, word - 2), (word + 1, word + 2))
    )


def _is_in_list_of_pronouns(tokens: Tokens, word: int) -> bool:
    """As in "(she, her)", "he / him", "he or she" and "Bo's pronouns are they and them"."""
    start, end = word, word + 1
    while _at(tokens, start - 1) in _SEPARATORS and _at(tokens, start - 2) in _THIRD_PERSON:
        start -= 2
    while _at(tokens, end) in _SEPARATORS and _at(tokens, end + 1) in _THIRD_PERSON:
        end += 2
    before, after, listed = _at(tokens, start - 1), _at(tokens, end), tokens.lower[start:end]
    if "/" in listed or (before, after) in (("(", ")"), ("[", "]")):
        return True
    if "or" in listed and {"he", "she"} <= {PRONOUNS[one].lemma for one in listed[::2]}:
        return True
    introduction = _at(tokens, start - 2) if before in (":", "is", "are") else before
    is_closed = end - start > 1 or not after.isalpha()
    return (is_closed and introduction.startswith("pronoun")) or (
        after.startswith("pronoun") and (end - start > 1 or not is_possessive(tokens, word))
    )


def _is_only_mentioned(tokens: Tokens, word: int) -> bool:
    """As in a quoted "it", and in "the word he" but not "the word he used"."""
    before, after = _at(tokens, word - 1), _at(tokens, word + 1)
    if before in _OPENING_QUOTES:
        closing = _at(tokens, word + 2) if after in (",", ".") else after
        return closing in _CLOSING_QUOTES
    is_subject = tokens.deps[word] in ("nsubj", "nsubjpass")
    has_own_clause = is_subject and tokens.deps[tokens.heads[word]] != "ROOT"
    has_own_clause = has_own_clause and after not in ("appears", "occurs", "refers", "denotes")
    return before in _LINGUISTIC and not has_own_clause and tokens.deps[word] != "poss"


def _is_in_tag_question(tokens: Tokens, word: int) -> bool:
    """As in "The pump is new, isn't it?"."""
    verb = word - 1 - (_at(tokens, word - 1) == "n't")
    is_verb = verb > 0 and tokens.tags[verb] in ("VBZ", "VBP", "VBD", "MD")
    return is_verb and tokens.words[verb - 1] == "," and _at(tokens, word + 1) in ("?", ".")


def _is_in_idiom(tokens: Tokens, word: int) -> bool:
    """As in "on their own", "of her own accord", "did his best" and "thank you"."""
    before, after = _at(tokens, word - 1), _at(tokens, word + 1)
    if tokens.lower[word] == "you" and before in _COURTESIES:
        return tokens.child(word - 1, "nsubj", "aux") is None
    if after == "own" and before in ("on", "of"):
        return _at(tokens, word + 2) == "accord" or tokens.deps[word + 1] != "amod"
    return after in ("best", "utmost") and tokens.heads[word] == word + 1


def _is_bound_by_a_quantifier(tokens: Tokens, word: int) -> bool:
    """As in "each user has their own group", whatever else the system has linked it to."""
    if tokens.lower[word] not in ("their", "his") or _at(tokens, word + 1) != "own":
        return False
    while tokens.heads[word] != word:
        word = tokens.heads[word]
        if (subject := tokens.child(word, "nsubj", "nsubjpass")) is not None:
            return tokens.lower[tokens.left[subject]] in _QUANTIFIERS
    return False


def _may_be_a_recipient(tokens: Tokens, word: int) -> bool:
    """In "he gave her flowers", the parser takes "her" for their owner, which she may not be."""
    if tokens.lower[word] != "her" or _at(tokens, word - 1) not in _GIVING:
        return False
    noun = tokens.heads[word]
    has_recipient = tokens.child(word - 1, "dative", "prep", "prt") is not None
    return is_possessive(tokens, word) and tokens.deps[noun] == "dobj" and not has_recipient


def _is_empty_it(tokens: Tokens, word: int) -> bool:
    """It stands for a later clause, as in "it may be that …", or for nothing."""
    before, after = _at(tokens, word - 1), _at(tokens, word + 1)
    if is_pleonastic(tokens, word) or {(before, after), (before, "")} & _IDIOMS:
        return True
    # The parser may attach the clause anywhere, so these patterns go by the words that follow,
    # without adverbs, auxiliaries and quotation marks.
    rest = []
    for at in range(word + 1, min(word + 10, tokens.sentence_spans[tokens.sentence[word]][1])):
        if tokens.words[at] in (",", ";", ":"):
            break
        is_auxiliary = tokens.deps[at] == "aux" and tokens.tags[at] != "TO"
        is_adverb = tokens.tags[at] in ("RB", "RBR") and tokens.lower[at] != "up"
        if tokens.lower[at][-1].isalpha() and not (is_auxiliary or is_adverb):
            rest.append(at)
    first, second, third, *_ = [tokens.lower[at] for at in rest] + [""] * 3
    is_adjective = [tokens.tags[at].startswith("JJ") for at in rest] + [False] * 2
    opens_clause = [
        tokens.lower[at] == "whether" or (tokens.lower[at], tokens.tags[at]) == ("that", "IN")
        for at in rest
    ]
    if before in _JUDGING:  # "They make it easy to err."
        return is_adjective[0] and second in ("to", "for", "that")
    if tokens.deps[word] not in ("nsubj", "nsubjpass"):
        return False
    if first in _IMPERSONAL:  # "It does not follow that …"
        return any(opens_clause[:5])
    return (
        first in _LINKING
        and (
            any(opens_clause[1:2])  # "It may be that …"
            or second == "because"
            or (is_adjective[1] and any(opens_clause[2:4]))  # "It is worth noting that …"
            or (second in _ADVISED and third == "to")
            or _is_cleft(tokens, tokens.heads[word])
        )
    )


def _is_cleft(tokens: Tokens, verb: int) -> bool:
    """As in "it was Ada who rang"."""
    focus = tokens.child(verb, "attr")
    is_name = focus is not None and tokens.tags[focus].startswith(("NNP", "PRP"))
    return is_name and _at(tokens, (focus or 0) + 1) in ("who", "that")
