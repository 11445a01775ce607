"""Pairing each document of a response with the key's, and its words with the key's words."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from os.path import commonprefix
from pathlib import Path

from corefkit.document import Chains, Document, Span
from corefkit.errors import CorefkitError, InputError, warn
from corefkit.formats.names import UNKNOWN, split_part, unescape, without_gz
from corefkit.formats.reading import documents_of

_QUOTE = re.compile("``|''|[\"'`´‘’‚‛“”„‟«»‹›ʼ]")
_DASH = re.compile("[-‐‑‒–—―−]")
_INVISIBLE = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]")
_WORDS_SHOWN = 4


@dataclass
class Pair:
    """A key document and its response. The response's spans count its own words."""

    key: Document
    response: Document
    moved: dict[Span, Span] = field(default_factory=dict)
    """The key's words that hold each of the response's spans, if the tokens differ."""
    cut: set[Span] = field(default_factory=set)
    """The response's spans that start or end inside one of the key's words."""

    def in_key(self, span: Span) -> Span:
        return self.moved.get(span, span)

    @property
    def chains(self) -> Chains:
        """The response's chains in the key's words."""
        return [[self.in_key(span) for span in chain] for chain in self.response.chains]


def pair_documents(key: Iterable[Document], response: Iterable[Document]) -> list[Pair]:
    """One pair for each of the key's documents. A missing response is empty, with a warning."""
    keys, responses = _unique(key, "key"), _unique(response, "response")
    answers: dict[str, Document] = {}
    for document, name in zip(responses, key_names(keys, responses), strict=True):
        if name is None:
            raise _refusal(
                document,
                f"the response's document {document.name!r} is not in the key, which has "
                f"{some([one.name for one in keys])}. Score against the data that the response "
                "was made from." + _nearest(keys, document),
            )
        if answers.setdefault(name, document) is not document:
            both = some([answers[name].name, document.name])
            raise _refusal(document, f"{both} both answer the key's {name!r}. Remove one.")
    pairs = [Pair(one, answers.get(one.name) or one.without_chains()) for one in keys]
    _align_words(pairs)
    if missing := [one.name for one in keys if one.name not in answers]:
        warn(
            f"{len(missing)} of the key's {len(keys)} documents are missing from the response and "
            f"count as empty: {some(missing)}."
        )
    return pairs


def key_names(keys: Sequence[Document], responses: Sequence[Document]) -> list[str | None]:
    """The name of the key document that each response document answers, if there is one."""
    names = {document.name: document.name for document in keys}
    # CoNLL files add a part number to a name, which other formats lack.
    whole = {split_part(name)[0]: name for name in names if split_part(name)[1] == 0}
    names = whole | {f"{name}_0": name for name in names} | names
    found = [names.get(document.name) for document in responses]
    for at, one in enumerate(responses):
        if not found[at] and one.source and _format(one) == "brackets":
            # Its name came from a title that a language model put above its answer.
            found[at] = names.get(without_gz(Path(one.source.path)).stem)
    # A document that has only its file's name to go by is known by its text.
    unnamed = [at for at, one in enumerate(responses) if not found[at] and _named_by_file(one)]
    by_text = {Characters(one.words).text: one.name for one in keys} if unnamed else {}
    for at in unnamed:
        text = Characters(responses[at].words).text
        if text not in by_text and _format(responses[at]) == "brackets":
            # A language model may say something before or after its answer.
            text = max((one for one in by_text if one and one in text), key=len, default=text)
        found[at] = by_text.get(text)
    return found


def _nearest(keys: Sequence[Document], response: Document) -> str:
    """For a document with no name, where its text leaves the key's that starts most like it."""
    if not keys or not _named_by_file(response):
        return ""
    text = Characters(response.words)
    key = max(keys, key=lambda one: Characters(one.words).shared(text))
    return f" Its text is nearest to that of {key.name!r}, but {_difference(Pair(key, response))}."


def some(names: Sequence[str], shown: int = 3) -> str:
    rest = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(map(repr, names[:shown])) + rest


def _align_words(pairs: list[Pair]) -> None:
    """Align by characters where the text is the same, and otherwise by position if possible."""
    by_position: list[Pair] = []
    refused: list[Pair] = []
    for pair in pairs:
        if not (_same_tokens(pair.key.words, pair.response.words) or _align_characters(pair)):
            is_comparable = len(pair.key.words) == len(pair.response.words)
            (by_position if is_comparable and _has_tokens(pair.response) else refused).append(pair)
    if refused:
        first, others = refused[0], [pair.response.name for pair in refused[1:]]
        raise _refusal(
            first.response,
            f"document {first.key.name!r} has another text than the key: {_difference(first)}. "
            f"There are {len(first.response.words)} tokens in the response and "
            f"{len(first.key.words)} in the key. Correct the response's text, or remove the "
            "document so that it counts as empty."
            + (f" The text also differs in {some(others)}." if others else ""),
        )
    if by_position:
        warn(
            f"The words of {len(by_position)} of {len(pairs)} documents differ from the key's, and "
            f"are compared by position. In {by_position[0].key.name!r}, "
            f"{_difference(by_position[0])}. Check that the response was made from this key."
        )
    if cuts := [(pair, span) for pair in pairs for span in sorted(pair.cut)]:
        pair, span = cuts[0]
        inner, outer = pair.response.words[slice(*span)], pair.key.words[slice(*pair.in_key(span))]
        warn(
            f"{len(cuts)} of the response's mentions cut a word of the key, and so match nothing "
            f"exactly. The first is {' '.join(inner)!r} in {' '.join(outer)!r}, in "
            f"{pair.key.name!r}."
        )


def _same_tokens(key: list[str], response: list[str]) -> bool:
    """Files for the reference scorer may leave the words out, and then only their number counts."""
    return len(key) == len(response) and (
        key == response
        or ["_".join(word.split()) for word in key] == response  # As CoNLL-2012 writes a space.
        or any(UNKNOWN.issuperset(side) for side in (key, response))
        or list(map(plain, key)) == list(map(plain, response))
    )


def _align_characters(pair: Pair) -> bool:
    """Fill in where the response's spans lie in the key. False if the texts differ."""
    key, response = Characters(pair.key.words), Characters(pair.response.words)
    spans, skipped = pair.response.mention_spans, response.text.find(key.text)
    if skipped < 0 or not key.text:
        return False
    if key.text != response.text:
        # A language model may say something before or after its answer, but marks nothing there.
        before, after = response.anchors[skipped], response.anchors[skipped + len(key.text) + 1]
        edges = [response.word_starts[edge] for span in spans for edge in span]
        if _format(pair.response) != "brackets" or not all(before < at <= after for at in edges):
            return False
        warn(f"The answer for {pair.key.name!r} has words around the key's text. They are ignored.")
    heads = [(head, head + 1) for head in (pair.response.heads or {}).values()]
    if pair.response.node_chains:  # Zero and discontinuous mentions move a word at a time.
        heads = [(word, word + 1) for word in range(len(pair.response.words))]
    for span in (*spans, *heads):
        pair.moved[span], is_cut = key.locate(span, response, skipped)
        if is_cut:
            pair.cut.add(span)
    pair.cut.intersection_update(spans)
    return True


def _difference(pair: Pair) -> str:
    key, response = Characters(pair.key.words), Characters(pair.response.words)
    in_key, in_response = (side.word_after(key.shared(response)) for side in (key, response))
    return (
        f"at the key's word {in_key + 1} the key has {_excerpt(key.words, in_key)}, and the "
        f"response has {_excerpt(response.words, in_response)}"
    )


def _has_tokens(response: Document) -> bool:
    """Whether the file chose the tokens. Where its reader did, their positions mean nothing."""
    is_text = response.offsets is not None and not response.sentence_starts
    return not is_text and _format(response) not in ("brat", "brackets")


def _format(document: Document) -> str:
    return document.source.format if document.source else ""


def _named_by_file(document: Document) -> bool:
    """A file's unnamed documents are read as `stem`, `stem_1` and on."""
    if document.source is None:
        return False
    stem = without_gz(Path(document.source.path)).stem
    return bool(re.fullmatch(rf"{re.escape(stem)}(_[0-9]+)?", document.name))


def _unique(documents: Iterable[Document], side: str) -> list[Document]:
    named: dict[str, Document] = {}
    for document in documents_of(documents, "score"):
        if document.name in named:
            raise _refusal(
                document,
                f"the {side} has two documents named {document.name!r}, and documents are paired "
                "by name. Rename or remove one.",
            )
        named[document.name] = document
    return list(named.values())


def _refusal(document: Document, problem: str) -> CorefkitError:
    if document.source is None:
        return CorefkitError(problem[0].upper() + problem[1:])
    return InputError(document.source.path, document.source.line, problem)


def plain(word: str) -> str:
    """A word without what tokenisers and language models change: spaces, and kinds of marks."""
    if word.isascii() and word.isalnum():
        return word
    word = _DASH.sub("-", _QUOTE.sub("'", unescape(word)))
    return _INVISIBLE.sub("", unicodedata.normalize("NFKD", word))


class Characters:
    """A document's words joined into one string. Positions count the characters of that string."""

    def __init__(self, words: list[str]) -> None:
        pieces = [plain(word) for word in words]
        joined = "".join(pieces)
        self.words = words
        self.word_starts = [0, *accumulate(map(len, pieces))]
        # Quotation marks and square brackets come and go, and a dash may be two hyphens. The two
        # sides are aligned on the other characters, which are called anchors here.
        found = list(re.finditer(r"[^'\[\]-]|(?<!-)-", joined))
        self.text = "".join(anchor[0] for anchor in found)
        self.anchors = [-1, *(anchor.start() for anchor in found), len(joined)]

    def word_at(self, position: int) -> int:
        return min(bisect_right(self.word_starts, position), len(self.words)) - 1

    def locate(self, span: Span, other: "Characters", skipped: int = 0) -> tuple[Span, bool]:
        """The words here that hold a span of `other`, and whether the span cuts one of them.

        `other` has the same text, after `skipped` anchors of its own.
        """
        start, end = (other.word_starts[edge] for edge in span)
        first, last = bisect_left(other.anchors, start), bisect_left(other.anchors, end) - 1
        # The span keeps the quotation marks at its edges, as far as this side has them.
        leading, trailing = other.anchors[first] - start, end - 1 - other.anchors[last]
        first, last = first - skipped, last - skipped
        start = max(self.anchors[first] - leading, self.anchors[first - 1] + 1)
        end = min(self.anchors[last] + 1 + trailing, self.anchors[last + 1])
        words = self.word_at(start), self.word_at(max(start, end - 1)) + 1
        return words, (self.word_starts[words[0]], self.word_starts[words[1]]) != (start, end)

    def shared(self, other: "Characters") -> int:
        """How many anchors the two texts have in common before they part."""
        return len(commonprefix([self.text, other.text]))  # noqa: RUF071 (These are no paths.)

    def word_after(self, anchors: int) -> int:
        is_inside = anchors < len(self.text)
        return self.word_at(self.anchors[anchors + 1]) if is_inside else len(self.words)


def _excerpt(words: list[str], at: int) -> str:
    """The words around one, quoted for a message."""
    shown = " ".join(word[:40] for word in words[max(at - _WORDS_SHOWN, 0) : at + _WORDS_SHOWN])
    return repr(shown) + (" and then ends" if at >= len(words) else "")
