"""Find which phrases of an English text name the same thing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from corefkit.document import Document, Mention
from corefkit.errors import CorefkitError, CorefkitWarning
from corefkit.version import __version__

if TYPE_CHECKING:
    from corefkit.corpora import read
    from corefkit.resolver.entity_table import entity_table
    from corefkit.resolver.resolver import Resolver, load
    from corefkit.resolver.result import Link, Result
    from corefkit.resolver.streaming.run import predict_files
    from corefkit.rewriting.edits import Edit, Entity, Quotation

__all__ = [
    "CorefkitError",
    "CorefkitWarning",
    "Document",
    "Edit",
    "Entity",
    "Link",
    "Mention",
    "Quotation",
    "Resolver",
    "Result",
    "__version__",
    "entity_table",
    "load",
    "predict_files",
    "read",
]

# Imported on first use, so that `corefkit --help` does not wait for spaCy or pandas.
_LAZY = {
    "Edit": "corefkit.rewriting.edits",
    "Entity": "corefkit.rewriting.edits",
    "Link": "corefkit.resolver.result",
    "Quotation": "corefkit.rewriting.edits",
    "Resolver": "corefkit.resolver.resolver",
    "Result": "corefkit.resolver.result",
    "entity_table": "corefkit.resolver.entity_table",
    "load": "corefkit.resolver.resolver",
    "predict_files": "corefkit.resolver.streaming.run",
    "read": "corefkit.corpora",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    raise AttributeError(f"module 'corefkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})
