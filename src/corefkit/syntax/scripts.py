"""Words and their spacing in any script, with nothing known of the language."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING
from unicodedata import category, normalize

from corefkit.document import Document, Span
from corefkit.syntax.pipeline import UNPARSED
from corefkit.syntax.text import spaces_after

if TYPE_CHECKING:
    from spacy.language import Language

_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer.
    "\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff]"  # Han and kana.
)
_LONGEST_ABBREVIATION = 4
_APOSTROPHES = ("'", "’")
_MARKS = dict.fromkeys(_APOSTROPHES, "'") | {"-": "-", ".": ".", ",": ","}
# This is matched against the `_kinds` of a text. An apostrophe before a vowel ends a word, as in
# "l'eau" and "dell'anno". Any other starts one, as in "Ada's" and "Ankara'da".
_WORD = re.compile(
    r"u+|e+|nnn|(?:(?<=[av0])'(?=a))?[av0]+(?:-[av0]+|(?<=0)[.,]0+)*(?:'(?=v))?|\.+|\S"
)
_EMOJI = "\u2600-\u27bf\U0001f000-\U0001faff"
# English's "n't" is a word too, or a verb could not be made to agree with its new subject.
_CHARACTER = re.compile(rf"(n['’]t\b)|([{_EMOJI}][{_EMOJI}\u200d\ufe0f]*)|.", re.DOTALL)
# French and Portuguese join pronouns to a verb with hyphens: "demanda-t-il", "disse-lhe".
_PRONOUN = "-(?:t|ils?|elles?|on|je|tu|[nv]ou?s|[mt]oi|lui|leur|l[aeo]s?|lhes?|[mts]e|[oa]s?)"
_CLITIC = re.compile(f"{_PRONOUN}(?=(?:{_PRONOUN}){{0,2}}$)")

Split = Callable[[str], Iterable[int]]


def pipeline_for_any_script(split: Split) -> "Language":
    """A spaCy pipeline that only cuts a text into its `word_offsets`."""
    import spacy
    from spacy.tokens import Doc

    def tokenizer(text: str) -> Doc:
        edges = sorted({0, len(text), *chain(*word_offsets(text, split))})
        # What lies between the words becomes white space, which no reader takes for a word.
        parts = (text[start:end].replace("\u200b", " ") for start, end in pairwise(edges))
        return Doc(nlp.vocab, list(parts), [False] * (len(edges) - 1))

    nlp = spacy.blank(UNPARSED)
    nlp.tokenizer = tokenizer
    return nlp


def word_offsets(text: str, split: Split) -> Iterator[Span]:
    """`split` says where the words start in a run of a script that is written without spaces."""
    for found in _WORD.finditer(_CHARACTER.sub(_kinds, text)):
        start, end = found.span()
        clitics = (one.start() for one in _CLITIC.finditer(text[start:end]))
        inside = split(text[start:end]) if found[0][0] == "u" else clitics
        yield from pairwise(sorted({start, *(start + at for at in inside), end}))


def _kinds(found: re.Match[str]) -> str:
    """A letter for each character: n for those of "n't", e for an emoji's, or else its `_kind`."""
    return "nnn" if found[1] else "e" * len(found[2]) if found[2] else _kind(found[0])


def _kind(character: str) -> str:
    """One of: v a vowel or h, a another letter, u an unspaced one, 0 a digit, or a mark."""
    if character.isspace() or character == "\u200b":
        return " "
    if category(character)[0] in "LM" or character in "_\u00ad\u200c\u200d":
        is_vowel = normalize("NFD", character.lower())[0] in "aeiouyhœ"
        return "u" if _UNSPACED.match(character) else "v" if is_vowel else "a"
    return "0" if character.isdigit() else _MARKS.get(character, "!")


def has_no_edges(name: str) -> bool:
    """Whether its script may run a name into the next word, as Korean does with a particle."""
    return bool(_UNSPACED.search(name) or re.search("[\uac00-\ud7a3]", name))


def sure_sentence_starts(words: Sequence[str], guessed: Iterable[int]) -> list[int]:
    """Without those that may follow an abbreviation or an ordinal, as in "Prof." and "3. Mai"."""

    def is_short(word: str) -> bool:
        return len(word) == 1 or (len(word) <= _LONGEST_ABBREVIATION and not word.islower())

    return [at for at in guessed if at < 2 or words[at - 1] != "." or not is_short(words[at - 2])]


def spaces_in_any_script(document: Document) -> list[bool]:
    """Whether a space follows each word: as in the text, or as is likely where there is none."""
    spaces = spaces_after(document)
    if document.offsets is None:
        for at, (word, following) in enumerate(pairwise(document.words)):
            is_elided = word[:-1].isalpha() and word.endswith(_APOSTROPHES)
            is_clitic = following.startswith("-") and following[1:].isalpha()
            if is_elided or is_clitic or _UNSPACED.search(word[-1:] + following[:1]):
                spaces[at] = False
    return spaces
