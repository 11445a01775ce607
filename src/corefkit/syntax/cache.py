"""The parse cache: one file a document, named by its content and by the pipeline's version."""

import hashlib
import json
import os
from pathlib import Path

import numpy as np

from corefkit.document import Document
from corefkit.errors import InputError, warn
from corefkit.files import atomic_file, cache_folder
from corefkit.syntax.parse import Parse
from corefkit.syntax.text import paragraph_starts
from corefkit.version import ANALYSIS_VERSION


def may_keep(document: Document) -> bool:
    """Whether its analysis may go to disk. That of raw text, which has no format, never does."""
    wanted = os.environ.get("COREFKIT_PARSE_CACHE", "").lower() not in ("0", "off")
    return wanted and bool(document.source and document.source.format)


def entry_for(document: Document, pipeline: str) -> Path | None:
    """Where the document's parse is kept, if anywhere."""
    if not may_keep(document):
        return None
    content = [document.words, document.sentence_starts, document.offsets]
    key = json.dumps([ANALYSIS_VERSION, pipeline, *content, paragraph_starts(document)])
    digest = hashlib.sha256(key.encode()).hexdigest()
    return cache_folder() / "parses" / digest[:2] / f"{digest[2:34]}.npz"


def recall(entry: Path | None, length: int) -> Parse | None:
    """The stored parse, or None if it is missing or damaged, so that it is made again."""
    if entry is None:
        return None
    try:
        with entry.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            parse = Parse(**arrays)
    except Exception:  # Damage shows as any of a dozen errors, from zipfile, zlib and NumPy.
        return None
    return parse if len(parse.tag) == length else None


def remember(entry: Path | None, parse: Parse) -> None:
    if entry is None:
        return
    try:
        with atomic_file(entry) as draft:
            np.savez(draft, allow_pickle=False, **parse.arrays())
    except InputError:
        warn(
            f"{cache_folder()}: the parse cache cannot be written, so documents will be parsed "
            "again next time. Set COREFKIT_CACHE to a folder that can be written."
        )
