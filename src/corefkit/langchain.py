"""A LangChain text splitter whose chunks name what they speak of."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property
from os import PathLike
from typing import Any

from corefkit.document import Span
from corefkit.errors import CorefkitError, warn
from corefkit.resolver.resolver import Resolver, load
from corefkit.resolver.result import Result
from corefkit.rewriting.edits import Edit, Options, apply

try:
    from langchain_core.documents import Document
    from langchain_text_splitters import TextSplitter
except ImportError as error:
    raise ImportError("CorefSplitter needs LangChain: pip install 'corefkit[langchain]'") from error

__all__ = ["CorefSplitter"]

_CHARACTER = re.compile(r"(\S)")
_CHARACTER_OF_HTML = re.compile(r"<[^<>]*>|(&#?\w+;|\S)")


class CorefSplitter(TextSplitter):
    """Resolves each document whole, cuts it as `splitter` does, and rewrites each chunk.

    A chunk's metadata gains `original_text`, and its place in the document as `start_index` and
    `end_index`. `model` is a resolver or what `corefkit.load` takes, and `options` are those of
    `Result.edits`.
    """

    def __init__(
        self, splitter: Any, model: Resolver | str | PathLike[str] = "accurate", **options: Any
    ) -> None:
        if isinstance(splitter, type) or not hasattr(splitter, "split_text"):
            raise CorefkitError(
                f"`splitter` is a text splitter, as in `CharacterTextSplitter()`, not {splitter!r}."
            )
        if unknown := options.keys() - (known := vars(Options())):
            raise CorefkitError(f"Unknown option {min(unknown)!r}. Choose from {', '.join(known)}.")
        super().__init__()
        self.splitter, self._options = splitter, vars(Options(**options))
        self.resolver = model if isinstance(model, Resolver) else load(model)

    def split_text(self, text: str) -> list[str]:
        return [chunk.page_content for chunk in self.create_documents([text])]

    def create_documents(
        self, texts: list[str], metadatas: list[dict[Any, Any]] | None = None
    ) -> list[Document]:
        pairs = zip(texts, metadatas or [{}] * len(texts), strict=True)
        resolved = self.resolver.pipe(pairs, as_tuples=True)
        return [chunk for result, metadata in resolved for chunk in self.chunks(result, metadata)]

    def chunks(self, result: Result, metadata: dict[Any, Any]) -> Iterator[Document]:
        """The chunks of a text that is resolved already."""
        overlap = getattr(self.splitter, "_chunk_overlap", 0)
        # The splitters for HTML give a page's text without its tags.
        readings = [_Characters(result.text, one) for one in (_CHARACTER, _CHARACTER_OF_HTML)]
        previous = 0, 0
        for piece in self.splitter.split_text(result.text):
            # Those that cut at headings give documents, with the headings as metadata.
            given = Document(piece) if isinstance(piece, str) else piece
            text, chunk = given.page_content, _Characters(given.page_content, _CHARACTER)
            added: dict[str, Any] = {"original_text": text, "start_index": None, "end_index": None}
            for whole in readings:
                if span := whole.find(chunk, previous, overlap):
                    start, end = previous = span
                    options: dict[str, Any] = self._options | {"span": span}
                    edits = result.edits(**options)
                    text = apply(text, [whole.moved(edit, start, chunk) for edit in edits])
                    added = dict(zip(added, (result.text[start:end], start, end), strict=True))
                    break
            else:
                if text.strip():
                    warn("The splitter has changed the words of a chunk, so it is not rewritten.")
            yield Document(text, metadata=deepcopy(metadata) | given.metadata | added)


class _Characters:
    """A text without its white space and capitals, since splitters change those."""

    def __init__(self, text: str, pattern: re.Pattern[str]) -> None:
        self._text, self._pattern = text, pattern

    @cached_property
    def _found(self) -> tuple[str, list[int], list[int]]:
        """The characters, and where each starts and ends in the text."""
        letters, starts, ends = [], [], []
        for found in self._pattern.finditer(self._text):
            if letter := html.unescape(found[1] or "").strip().lower()[:1]:
                letters.append(letter)
                starts.append(found.start())
                ends.append(found.end())
        return "".join(letters), starts, ends

    def find(self, chunk: "_Characters", previous: Span, overlap: int) -> Span | None:
        """Where a chunk stands. A text may repeat itself, so it must follow on the previous one."""
        (letters, starts, ends), wanted = self._found, chunk._found[0]
        first, last = (bisect_left(starts, edge) for edge in previous)
        least = max(first, last - len(wanted) + 1)
        at = letters.find(wanted, max(least, bisect_left(starts, previous[1] - overlap)))
        if overlap and not 0 <= at <= last:  # The overlap may count tokens, which are longer.
            at = letters.find(wanted, least)
        if at < 0:
            at = letters.find(wanted, first)
        if at < 0 or not wanted:
            return None
        start, end = starts[at], ends[at + len(wanted) - 1]
        # A chunk that is a plain slice of the text keeps the white space at its edges.
        edge = start - chunk._found[1][0]
        is_slice = edge >= 0 and self._text.startswith(chunk._text, edge)
        return (edge, edge + len(chunk._text)) if is_slice else (start, end)

    def moved(self, edit: Edit, start: int, chunk: "_Characters") -> Edit:
        """The edit with the offsets that it has in a chunk which was found at `start`."""
        shift, first, last = (bisect_left(self._found[1], at) for at in (start, *edit[:2]))
        _, starts, ends = chunk._found
        return edit._replace(start=starts[first - shift], end=ends[last - 1 - shift])
