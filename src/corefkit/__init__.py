"""Find which phrases of an English text name the same thing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from corefkit.document import Document, Mention
from corefkit.errors import CorefkitError, CorefkitWarning
from corefkit.version import __version__

if TYPE_CHECKING:
    from corefkit.corpora import read

__all__ = ["CorefkitError", "CorefkitWarning", "Document", "Mention", "__version__", "read"]

# Imported on first use, so that `corefkit --help` does not wait for spaCy or pandas.
_LAZY = {"read": "corefkit.corpora"}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    raise AttributeError(f"module 'corefkit' has no attribute {name!r}")
