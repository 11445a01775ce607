"""Resolving one batch and turning it into output. This is the part that workers run."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from corefkit.document import Document, Source
from corefkit.errors import CorefkitError, InputError, warn
from corefkit.formats import write
from corefkit.formats.json_records import json_line
from corefkit.formats.names import without_gz
from corefkit.formats.reading import Findings
from corefkit.linking.resolution import Resolution, Unparsed
from corefkit.reading.language import NOT_ENGLISH
from corefkit.report import terminal, viewer
from corefkit.resolver.building import make_result
from corefkit.resolver.explaining import explain
from corefkit.resolver.request import Request, is_raw, make_request, markup_of
from corefkit.resolver.resolver import resolve
from corefkit.resolver.result import Result
from corefkit.resolver.streaming.inputs import Item
from corefkit.resolver.unparsed import resolve_unparsed
from corefkit.rewriting.edits import Options
from corefkit.syntax.heads import universal_heads
from corefkit.systems import System

_BY_SUFFIX = {
    ".conll": "conll",
    ".conllu": "conllu",
    ".jsonl": "jsonl",
    ".jsonlines": "jsonl",
    ".ndjson": "jsonl",
    ".html": "html",
    ".htm": "html",
}
_OWN_FIELDS = ("sentences", "speakers", "clusters", "char_clusters")
_DETAILS = ("links", "names", "resolved", "edits")


@dataclass
class Output:
    """What one batch gives."""

    content: bytes = b""
    documents: int = 0
    skipped: list[str] = field(default_factory=list)
    notes: list[tuple[str, str, int]] = field(default_factory=list)


def default_format(first: Document | None, out: Path | None) -> str:
    """Go by the output's name, or else keep a column format."""
    if out is not None and (named := _BY_SUFFIX.get(without_gz(out).suffix.lower())):
        return named
    read_as = first.source.format if first and first.source else ""
    return read_as if read_as in ("conll", "conllu") else "jsonl"


def warn_of_suffix(out: Path | None, to: str, was_asked_for: bool) -> None:
    """Say so if the file will not hold what its name promises."""
    suffix = without_gz(out).suffix.lower() if out else ""
    is_expected = not suffix or _BY_SUFFIX.get(suffix) == to or suffix.endswith(f"_{to}")
    names = {"jsonl": "JSON Lines", "entities": "JSON Lines", "conll": "CoNLL", "conllu": "CoNLL-U"}
    if to in names and (suffix in (".csv", ".xlsx") or not (is_expected or was_asked_for)):
        warn(f"{out}: the file will hold {names[to]}, despite its name. --to lists the formats.")


@dataclass
class Job:
    system: System
    to: str
    colour: bool = False
    details: bool = False
    """Add the links, the chains' names, the resolved text and its edits to JSON Lines."""
    one_file: bool = False
    skip_bad: bool = False
    on_terminal: bool = False
    markup: str = "auto"
    entities: dict[str, list[str]] | None = None
    edits: Options = field(default_factory=Options)

    def header_and_footer(self) -> tuple[bytes, bytes]:
        """What stands before the first document and after the last."""
        before, after = viewer.shell() if self.to == "html" else ("", "")
        return before.encode(), after.encode()

    def __call__(self, items: list[Item]) -> Output:
        return self._skipping_failures(items) if self.skip_bad else self._resolve(items)

    def _skipping_failures(self, items: list[Item]) -> Output:
        """One document's failure, whatever it is, must not end a run over millions."""
        try:
            return self._resolve(items)
        except Exception as error:
            if len(items) == 1 and isinstance(items[0], Document):
                return Output(skipped=[_failure(items[0], error)])
        parts = [self._skipping_failures([item]) for item in items]
        return Output(
            b"".join(part.content for part in parts),
            sum(part.documents for part in parts),
            [message for part in parts for message in part.skipped],
            [note for part in parts for note in part.notes],
        )

    def _resolve(self, items: list[Item]) -> Output:
        documents = [item for item in items if isinstance(item, Document)]
        if self.system.gold_mentions:
            _require_annotation(documents)
        requests = [self._request(document) for document in documents]
        stream, findings = io.StringIO(newline=""), Findings()
        only_chains = self.to in ("conll", "jsonl") and not (self.details or self.entities)
        resolutions: Iterable[Resolution | Unparsed] = (
            (resolve_unparsed(self.system, request) for request in requests)
            if only_chains and not self.system.needs_parse
            else resolve(self.system, requests)
        )
        for given, request, resolution in zip(documents, requests, resolutions, strict=True):
            if request.is_foreign:
                findings.note(given.name, NOT_ENGLISH.removesuffix("."))
            if isinstance(resolution, Unparsed) or self.to in ("conll", "conllu", "jsonl"):
                predicted = self._predicted(request, resolution, is_raw(given), findings)
                write([predicted], stream, self.to, findings=findings)
            else:
                stream.write(self._for_reading(request, resolution))
        skipped = [str(item) for item in items if isinstance(item, InputError)]
        content = stream.getvalue().encode(errors="backslashreplace")
        return Output(content, len(documents), skipped, findings.entries)

    def _request(self, document: Document) -> Request:
        markup = self.markup if is_raw(document) else "auto"
        if markup == "auto" and is_raw(document) and document.source:
            markup = markup_of(document.source.path)
        return make_request(document, markup=markup, entities=self.entities)

    def _predicted(
        self, request: Request, resolution: Resolution | Unparsed, raw: bool, findings: Findings
    ) -> Document:
        document = request.document
        predicted = document.with_chains(resolution.chains)
        # The writer takes these heads where the file has no trees of its own.
        if self.to == "conllu" and isinstance(resolution, Resolution):
            predicted.heads = universal_heads(resolution.mentions.tokens, predicted.mention_spans)
        if raw:
            predicted.sentence_starts = resolution.sentence_starts
        if self.to != "jsonl" or (source := document.source) is None:
            return predicted
        fields = dict(source.rows) if isinstance(source.rows, dict) else {}
        if not raw and {"links", "resolved"} <= fields.keys():  # They describe an earlier run.
            fields = {key: value for key, value in fields.items() if key not in _DETAILS}
        overwritten = ["text"] if raw and fields.get("text") != document.text else []
        for key in (*_OWN_FIELDS, *_DETAILS * self.details, *overwritten):
            if fields.get(key):
                findings.note(
                    document.name, f"the input's field \"{key}\" is replaced by corefkit's"
                )
        if self.details and isinstance(resolution, Resolution):
            fields |= _details(make_result(request.prose, resolution, self.system), self.edits)
        if fields or isinstance(source.rows, dict):
            predicted.source = replace(source, rows=fields)
        return predicted

    def _for_reading(self, request: Request, resolution: Resolution) -> str:
        document = request.document
        result = make_result(request.prose, resolution, self.system)
        if self.to == "html":
            return viewer.section(result, explain(self.system, resolution, result.links))
        source = document.source
        is_whole_input = self.one_file and not (source and (source.format or source.line))
        if self.to == "brackets":
            return terminal.render(result, colour=self.colour, heading=not is_whole_input)
        if self.to == "entities" and self.on_terminal:
            return terminal.entity_list(result, heading=not is_whole_input)
        if self.to == "entities":
            entities = [entity.to_dict() for entity in result.entities]
            return json_line({"doc_key": document.name, "entities": entities})
        text = result.resolved_text(**vars(self.edits))
        return text if is_whole_input or text.endswith("\n") else text + "\n"


def _details(result: Result, edits: Options) -> dict[str, Any]:
    record = result.to_dict(**vars(edits))
    for link in record["links"]:  # In this format, both ends are inclusive.
        link["anaphor"][1] -= 1
        link["antecedent"][1] -= 1
    return {key: record[key] for key in _DETAILS}


def _error(document: Document, problem: str) -> InputError:
    source = document.source or Source(document.name)
    return InputError(source.path, source.line, problem)


def _require_annotation(documents: list[Document]) -> None:
    for document in filter(is_raw, documents):
        problem = "raw text has no mentions for --gold-mentions to take. Leave that option out."
        raise _error(document, problem)


def _failure(document: Document, error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    cause = error if isinstance(error, CorefkitError) else f"{type(error).__name__}: {error}"
    return str(_error(document, f"{document.name} failed ({cause})."))
