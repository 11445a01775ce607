"""Telling when a text is clearly not in a model's language, since its chains would be nonsense."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from itertools import islice
from typing import Any

_SAMPLES, _SAMPLE_WORDS = 8, 60
_FEWEST_BYTES = 16
"""Less than three or four words tell nothing. Bytes give a Chinese character its due weight."""
_RULED_OUT = 0.01
"""A language is ruled out if the likeliest one is a hundred times as likely."""
_CODES = {"nb": "no"}
"""py3langid's code, where it is not spaCy's."""


def other_language(words: Sequence[str], expected: str = "en") -> str | None:
    """The ISO 639 code of the words' language, if it is clearly not `expected`.

    A text that is short, or of which a quarter may be in the expected language, gives None. So
    does any text if py3langid does not know that language.
    """
    step = max(len(words) // _SAMPLES, _SAMPLE_WORDS)
    starts = range(0, max(len(words) - _SAMPLE_WORDS // 2, 1), step)
    samples = [[word[:100] for word in words[at : at + _SAMPLE_WORDS]] for at in starts]
    if expected == "en" and 4 * sum(map(_is_plainly_english, samples)) >= len(samples):
        return None
    found = [_other_language(sample, _CODES.get(expected, expected)) for sample in samples]
    if 4 * found.count(None) >= len(found):
        return None
    return Counter(filter(None, found)).most_common(1)[0][0]


def language_of(words: Sequence[str]) -> str:
    """spaCy's code for the likeliest language, however little there is to go by."""
    sample = " ".join(islice(filter(_is_spelled, words), _SAMPLES * _SAMPLE_WORDS))
    found = _identifier().classify(sample.encode(errors="replace"))[0]
    return {"no": "nb", "nn": "nb", "yue": "zh", "wuu": "zh"}.get(found, found)


def stop_words(language: str) -> set[str]:
    """The language's commonest words, which come with spaCy for some seventy languages."""
    try:
        return import_module(f"spacy.lang.{language}.stop_words").STOP_WORDS
    except ImportError:
        return set()


def _is_plainly_english(words: list[str]) -> bool:
    """This spares nearly every English text the second and the 100 MB that py3langid takes to load.

    Words of two letters, such as "he", "no" and "in", are common in too many languages to count.
    """
    long = [word.lower() for word in words if len(word) > 2 and word.isalpha()]
    return 5 * sum(map(stop_words("en").__contains__, long)) >= len(long) > 0


def _other_language(words: list[str], expected: str) -> str | None:
    # Names, numbers and identifiers say nothing about the language around them.
    sample = " ".join(word for word in words if not word.istitle() and _is_spelled(word))
    if len(sample.encode(errors="replace")) < _FEWEST_BYTES:
        return None
    ranking = _identifier().rank(sample)
    best, probability = ranking[0]
    is_ruled_out = dict(ranking).get(expected, 1.0) < _RULED_OUT * probability
    return best if is_ruled_out and best != "zxx" else None  # "zxx" is no language at all.


def _is_spelled(word: str) -> bool:
    """`str.isalpha` alone would drop the words of scripts that write vowels as combining marks."""
    return word.isalpha() or not any(letter.isascii() for letter in word)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
