"""Checking the many texts that `pipe` is given, and grouping them for the workers."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from inspect import signature
from itertools import islice, tee
from typing import TYPE_CHECKING, Any, NamedTuple

from corefkit.document import Document
from corefkit.errors import CorefkitError
from corefkit.parallel import batches
from corefkit.resolver.request import Request, as_document, make_request, of_words

if TYPE_CHECKING:
    from spacy.language import Language

_ARGUMENTS = [*(name for name in signature(make_request).parameters if name != "nlp"), "threshold"]


class Item(NamedTuple):
    """One text of many, with the arguments that are its own."""

    row: Any
    arguments: dict[str, Any]
    threshold: float | None
    document: Document
    """Tells how long the text is."""

    def request(self, shared: dict[str, Any], nlp: "Language | None") -> Request:
        with _naming(self.row):
            return make_request(**shared | self.arguments, nlp=nlp)


def in_batches(texts: Any) -> Iterator[list[Item]]:
    """What is no collection of texts is refused at once, and a bad item when it is reached."""
    if isinstance(texts, (str, bytes, Document)) or not isinstance(texts, Iterable):
        raise CorefkitError("`pipe` takes many texts. For one, use `predict`.")
    if isinstance(texts, Mapping):
        raise CorefkitError("`pipe` would read a dictionary's keys. Give it `.values()`.")
    if hasattr(texts, "columns") or hasattr(texts, "column_names"):
        raise CorefkitError('`pipe` takes a table\'s column of texts, as in `table["text"]`.')
    # A pandas Series names its rows by its index.
    rows = texts.items() if hasattr(texts, "items") else enumerate(texts)
    items, ahead = tee(_item(row, text) for row, text in rows)
    return (list(islice(items, len(batch))) for batch in batches(one.document for one in ahead))


def _item(row: Any, given: Any) -> Item:
    with _naming(row):
        arguments = dict(given) if isinstance(given, Mapping) else {"text": given}
        if unknown := [key for key in arguments if key not in _ARGUMENTS]:
            raise CorefkitError(
                f"{unknown[0]!r} is no argument of `predict`, which takes {', '.join(_ARGUMENTS)}."
            )
        threshold, text = arguments.pop("threshold", None), arguments.get("text")
        has_only_tokens = text is None and arguments.get("tokens") is not None
        document = of_words(arguments["tokens"]) if has_only_tokens else as_document(text)
        return Item(row, arguments, threshold, document)


@contextmanager
def _naming(row: Any) -> Iterator[None]:
    try:
        yield
    except CorefkitError as error:
        raise CorefkitError(f"Row {row!r} of the texts: {error}") from None
