"""Finding quotations, and who says them."""

from dataclasses import dataclass

from corefkit.english.lexicon import words
from corefkit.mentions.categories import Attribution
from corefkit.syntax.tokens import Tokens

SPEECH_VERBS = words(
    "say says said saying ask asks asked reply replies replied answer answers answered tell tells "
    "told cry cries cried shout shouts shouted whisper whispers whispered exclaim exclaimed add "
    "adds added adding continue continues continued remark remarked observed muttered murmured "
    "returned rejoined responded demanded inquired enquired repeated declared explain explains "
    "explained explaining state states stated stating write writes wrote writing note notes noted "
    "comment commented thought think thinks began went called insisted admitted agreed suggested "
    "announced argued recalled recalls tweeted warned sighed laughed snapped protested yelled "
    "screamed interrupted urged pleaded concluded promised complained claimed resumed retorted"
)
_LONGEST_QUOTE = 600
_REACH = 12


@dataclass
class Quote:
    start: int
    end: int
    turn: int = 0
    """Quotations that only a "she said" divides are one turn."""
    speaker: int = -1
    """The head word of the phrase that names the speaker."""
    addressee: int = -1
    attribution: Attribution = Attribution.NONE


def find_quotes(tokens: Tokens) -> list[Quote]:
    quotes = _quoted_spans(tokens)
    turns: list[Quote] = []
    for number, quote in enumerate(quotes):
        before = quotes[number - 1].end if number else 0
        after = quotes[number + 1].start if number + 1 < len(quotes) else len(tokens)
        previous = quotes[number - 1] if number else None
        if previous and previous.speaker >= before and _resumes(tokens, before, quote.start):
            quote.turn, quote.attribution = previous.turn, previous.attribution
            quote.speaker, quote.addressee = previous.speaker, previous.addressee
            continue
        _attribute(tokens, quote, before, after)
        if quote.speaker < 0 and quote.start == before and len(turns) > 1:
            quote.speaker, quote.attribution = turns[-2].speaker, Attribution.ALTERNATION
        elif quote.speaker < 0 and quote.start > before:
            quote.speaker = _main_subject(tokens, before, quote.start)
            quote.attribution = Attribution.NEARBY
        if quote.speaker < 0:
            quote.attribution = Attribution.NONE
        if quote.addressee < 0 and turns and quote.start - before < 4 * _REACH:
            quote.addressee = turns[-1].speaker
        turns.append(quote)
        quote.turn = len(turns)
    return quotes


def _quoted_spans(tokens: Tokens) -> list[Quote]:
    """Outermost quotations with their marks. One that is opened again was a paragraph's."""
    quotes: list[Quote] = []
    opened, double = -1, False
    for position, word in enumerate(tokens.words):
        if word not in ("“", "”", '"', "``", "''", "‘", "’", "'", "`"):
            continue
        tag, is_double = tokens.tags[position], word in ("“", "”", '"', "``", "''")
        if opened >= 0 and position - opened > _LONGEST_QUOTE:
            opened = -1
        if (opened >= 0 and is_double != double) or (not is_double and tag not in ("``", "''")):
            continue
        if opened >= 0:
            reopens = word in ("“", "``", "‘", "`") or (tag == "``" and _starts(tokens, position))
            quotes.append(Quote(opened, position + (not reopens)))
            opened = position if reopens else -1
        elif word in ("“", "``", "‘", "`", '"') or tag == "``":
            opened, double = position, is_double
    return quotes


def _starts(tokens: Tokens, mark: int) -> bool:
    """Whether a straight mark looks like the start of a new paragraph's quotation."""
    following = tokens.words[mark + 1] if mark + 1 < len(tokens) else ""
    return tokens.sentence[mark] != tokens.sentence[mark - 1] and following[:1].isupper()


def _resumes(tokens: Tokens, start: int, end: int) -> bool:
    """Whether the words between two quotations are no more than one "she said" sentence."""
    return not any(word in (".", "!", "?") for word in tokens.words[start : end - 1])


def _attribute(tokens: Tokens, quote: Quote, before: int, after: int) -> None:
    following = range(quote.end, min(after, quote.end + _REACH // 2))
    preceding = range(quote.start - 1, max(before, quote.start - _REACH) - 1, -1)
    ends_sentence = "." in tokens.words[max(quote.end - 2, 0) : quote.end]
    for stretch in (preceding, () if ends_sentence else following):
        for position in stretch:
            if tokens.words[position] in (".", "!", "?"):
                break
            if tokens.lower[position] in SPEECH_VERBS:
                quote.speaker = _sayer(tokens, position, quote)
                if quote.speaker >= 0:
                    quote.attribution = Attribution.STATED
                    quote.addressee = _hearer(tokens, position, quote)
                    return


def _sayer(tokens: Tokens, verb: int, quote: Quote) -> int:
    if verb == quote.end or (verb == quote.end + 1 and tokens.words[quote.end] == ","):
        # In "said Ada" the parser often takes Ada for something other than the subject.
        for word in range(verb + 1, min(verb + 6, len(tokens))):
            if tokens.tags[word].startswith(("NN", "PRP")) and tokens.deps[word] not in (
                "compound",
                "poss",
            ):
                return word
    for clause in (verb, tokens.heads[verb]):
        for word in tokens.children[clause]:
            if tokens.deps[word] == "nsubj" and not quote.start <= word < quote.end:
                return word
    return -1


def _hearer(tokens: Tokens, verb: int, quote: Quote) -> int:
    for word in tokens.children[verb]:
        if word > verb and word != quote.speaker and not quote.start <= word < quote.end:
            if tokens.deps[word] in ("dobj", "dative") and tokens.tags[word] != "IN":
                return word
            if tokens.lower[word] == "to" and (hearer := tokens.child(word, "pobj")) is not None:
                return hearer
    return -1


def _main_subject(tokens: Tokens, start: int, end: int) -> int:
    for word in range(end - 1, max(start, end - 5 * _REACH) - 1, -1):
        if tokens.deps[word] == "nsubj" and tokens.deps[tokens.heads[word]] == "ROOT":
            return word
    return -1
