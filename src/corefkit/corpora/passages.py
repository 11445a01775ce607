"""Passages of real text in which a model labelled every third-person pronoun.

The texts belong to their publishers, so `passages.json.xz` has only each passage's labels and
source. Where its text would stand, it has the text's CRC-32.
"""

import gzip
import json
import lzma
import zlib
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from corefkit.errors import warn

CREDIT = (
    "Passages: real text of seven kinds, with every third-person pronoun model-labelled.\n"
    "Credit and licences: each text is its publisher's, and README.md lists them.\n"
    "The sources of train state licences that allow commercial use. Those of dev are for\n"
    "measuring only."
)


def checksums() -> dict[str, str]:
    """The SHA-256 of each source file, by `OWNER/REPO/COMMIT/PATH`."""
    sources = (passage["source"] for split in _labels().values() for passage in split)
    return {_address(source): source["sha256"] for source in sources}


def arrange(files: dict[str, Path], out: Path, fold: int) -> str:
    """Write `train.json` and `dev.json`. Gives the credit of the sources that they hold."""
    sections, parsed = [], cache(_parsed)  # Many passages come from one large file.
    for split, listed in _labels().items():
        lines, licences = [], defaultdict(set)
        for passage in listed:
            source = passage["source"]
            file = files.get(_address(source))
            text = _text(file, source, parsed) if file else ""
            if zlib.crc32(text.encode()) == passage["text"]:
                whole = passage | {"text": text}
                lines.append(json.dumps(whole, ensure_ascii=False, separators=(",", ":")))
                licences[source["repo"]].add(source["licence"])
        if lost := len(listed) - len(lines):
            warn(
                f"{split}.json lacks {lost:,} of its {len(listed):,} passages, since the text that "
                "was labelled is no longer published."
            )
        (out / f"{split}.json").write_bytes(("[\n" + ",\n".join(lines) + "\n]\n").encode())
        sections.append(f"\n## Sources of {split}.json\n\n")
        for repo, stated in sorted(licences.items()):
            sections.append(f"- https://github.com/{repo}: {'; '.join(sorted(stated))}\n")
    return "".join(sections)


def _labels() -> dict[str, list[dict[str, Any]]]:
    return dict(json.loads(lzma.decompress(Path(__file__).with_suffix(".json.xz").read_bytes())))


def _address(source: dict[str, Any]) -> str:
    return f"{source['repo']}/{source['commit']}/{source['path']}"


def _text(file: Path, source: dict[str, Any], parsed: Callable[[Path], Any]) -> str:
    """The `range` of a file, or of the string or list to which a `pointer` leads in its JSON."""
    # The ranges count a byte-order mark and both characters of a Windows line end.
    value = parsed(file) if "pointer" in source else file.read_bytes().decode()
    for key in source.get("pointer", []):
        value = value[key]
    if "fields" in source:
        value = [": ".join(item[field] for field in source["fields"]) for item in value]
    start, end = source["range"]
    return (value if isinstance(value, str) else "\n".join(value))[start:end]


def _parsed(file: Path) -> Any:
    """One JSON value, or the list of those in JSON Lines, which may be named `.json` too."""
    content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    try:
        return json.loads(content)
    except json.JSONDecodeError:
        return [json.loads(line) for line in content.splitlines() if line.strip()]
