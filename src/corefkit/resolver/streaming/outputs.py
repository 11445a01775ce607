"""Resolving one batch and turning it into output. This is the part that workers run."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from corefkit.document import Document, Source, Span
from corefkit.errors import CorefkitError, InputError
from corefkit.formats import write
from corefkit.formats.json_records import json_line
from corefkit.formats.messages import Chat
from corefkit.formats.raw import Cells
from corefkit.formats.reading import Findings
from corefkit.progress import log, track
from corefkit.reading.mail import Mail, rewritten_mail
from corefkit.report import terminal
from corefkit.resolver.request import Request, is_raw
from corefkit.resolver.resolver import Resolved, Resolver
from corefkit.resolver.result import Result
from corefkit.resolver.streaming.inputs import Item, Verbatim, markup_of
from corefkit.rewriting.edits import Options, apply, within
from corefkit.syntax.heads import universal_heads

_OWN_FIELDS = ("sentences", "speakers", "clusters", "char_clusters")
_DETAILS = ("links", "names", "resolved", "edits", "quotations")
_FORMULA_STARTS = ("=", "+", "-", "@")

Written = str | bytes
Start = tuple[int, str | None, bool]
"""The byte at which an input file's output starts, its name, and whether it is a JSON array.
A start with no name takes back the one before it."""


@dataclass
class Output:
    """What one batch gives."""

    content: bytes = b""
    documents: int = 0
    skipped: list[str] = field(default_factory=list)
    notes: list[tuple[str, str, int]] = field(default_factory=list)
    starts: list[Start] = field(default_factory=list)
    digest: str = ""
    """Of the input and the settings, where the run can be resumed."""


@dataclass
class Tally:
    """How many documents were written, and how many bad ones were skipped."""

    documents: int = 0
    skipped: int = 0
    findings: Findings = field(default_factory=Findings, repr=False)

    def add(self, output: Output) -> None:
        self.documents += output.documents
        self.skipped += len(output.skipped)
        for message in output.skipped:
            log.warning("%s It is skipped.", message)
        for note in output.notes:
            self.findings.note(*note)


def with_progress(outputs: Iterator[Output]) -> Iterator[Output]:
    """The outputs, with a progress report that counts their documents."""
    ticks = (tick for one in outputs for tick in [one, *[None] * (one.documents - 1)])
    return filter(None, track(ticks, "Resolving"))


@dataclass
class Job:
    resolver: Resolver
    to: str
    """A format. Resolved text may also go into JSON Lines "records", or each file's "own" form."""
    details: bool = False
    """Add the links, the chains' names, the resolved text and its edits to JSON Lines."""
    markup: str = "auto"
    entities: dict[str, list[str]] | None = None
    edits: Options = field(default_factory=Options)
    skip_bad: bool = False
    one_file: bool = False
    on_terminal: bool = False
    colour: bool = False
    singletons: bool = False

    def __call__(self, items: list[Item]) -> Output:
        output, findings, content = Output(), Findings(), io.BytesIO()
        texts = iter(self._texts([one for one in items if isinstance(one, Document)], findings))
        for item in items:
            if isinstance(item, Verbatim) and item.name is not None:
                output.starts.append((content.tell(), item.name, item.is_array))
            is_document = isinstance(item, Document)
            text = next(texts) if is_document else getattr(item, "text", item)
            text = text.encode(errors="backslashreplace") if isinstance(text, str) else text
            if isinstance(text, bytes):
                content.write(text)
                output.documents += is_document
                continue
            output.skipped.append(str(text))
            if isinstance(item, Document) and _is_whole_file(item):
                output.starts.append((content.tell(), None, False))
        return replace(output, content=content.getvalue(), notes=findings.entries)

    def _texts(self, documents: list[Document], findings: Findings) -> list[Written | InputError]:
        """Under `skip_bad`, one document's failure, whatever it is, must not end a long run."""
        try:
            resolved = self.resolver.resolve([self._request(one) for one in documents])
            return [self._text(*pair, findings) for pair in zip(documents, resolved, strict=True)]
        except Exception as error:
            if not self.skip_bad:
                raise
            if len(documents) == 1:
                return [_failure(documents[0], error)]
        return [text for one in documents for text in self._texts([one], findings)]

    def _request(self, document: Document) -> Request:
        if not is_raw(document):
            return self.resolver.request(
                document, entities=self.entities, singletons=self.singletons
            )
        if self.resolver.system.gold_mentions:
            problem = "raw text has no mentions for --gold-mentions to take. Leave that option out."
            raise _error(document, problem)
        by_name = markup_of(document.source.path) if document.source else "auto"
        markup = by_name if self.markup == "auto" else self.markup
        return self.resolver.request(
            document, markup=markup, entities=self.entities, singletons=self.singletons
        )

    def _text(self, given: Document, resolved: Resolved, findings: Findings) -> Written:
        if resolved.request.other_language:
            findings.note(given.name, self.resolver.language_warning(resolved.request))
        source = given.source or Source(given.name)
        as_record = self.to == "records" or (self.to == "own" and source.format == "jsonl")
        if self.to in ("conll", "conllu", "jsonl") or (as_record and not is_raw(given)):
            return self._annotated(given, resolved, findings)
        result = resolved.result()
        document, entities = result.document, result.entities
        if self.to == "html":
            return result.html_section()
        heading = not (self.one_file and _is_whole_file(given))
        if self.to == "brackets":
            return terminal.render(document, entities, colour=self.colour, heading=heading)
        if self.to == "entities" and self.on_terminal:
            return terminal.entity_list(document, entities, heading=heading)
        if self.to == "entities":
            listed = [entity.to_dict() for entity in entities]
            record = {"doc_key": given.name, "entities": listed, "text": result.text}
            return json_line(record | {"quotations": result.quotation_records()})
        if not result.can_rewrite:
            problem = f"{given.name} reads as another language, and rewriting is for English only."
            raise _error(given, f"{problem} Use --to entities, jsonl or html.")
        if isinstance(given, Chat):
            messages = result.resolved_messages(**vars(self.edits))
            return json_line(source.rows | {given.record_key: messages})
        if self.to == "own" and isinstance(given, Mail) and not self.edits.span:
            return rewritten_mail(given.data, partial(self._bodies, given, result))
        text = result.resolved_text(**vars(self.edits))
        if self.to == "own" and isinstance(source.rows, Cells):
            # A name at the start must not turn the cell into a spreadsheet's formula.
            is_formula = text.startswith(_FORMULA_STARTS) and text[0] != result.text[0]
            return source.rows.row.with_cell("'" * is_formula + text, source.rows.width)
        if as_record or (self.to == "own" and isinstance(source.rows, dict)):
            fields = source.rows or {"doc_key": given.name, "text": result.text}
            _note_replaced(given, fields, ["resolved"], findings)
            return json_line(fields | {"resolved": text})
        stands_alone = _is_whole_file(given) and (self.one_file or self.to == "own")
        return text if stands_alone or text.endswith("\n") else text + "\n"

    def _bodies(self, mail: Mail, result: Result, text: str, spans: list[Span]) -> list[str]:
        """These passages of one version of a mail, resolved."""
        if text != result.text:
            result = self.resolver.answer(self._request(replace(mail, text=text)))
        edits = result.edits(**vars(self.edits))
        return [apply(text, within(edits, span), span) for span in spans]

    def _annotated(self, given: Document, resolved: Resolved, findings: Findings) -> str:
        """The document with its predicted chains, in a corpus format."""
        predicted = resolved.request.document.with_chains(resolved.final.chains)
        if is_raw(given):
            predicted.sentence_starts = resolved.final.sentence_starts
        format = self.to if self.to in ("conll", "conllu") else "jsonl"
        if format == "conllu":  # The writer takes these heads where the file has no trees.
            tokens = resolved.parsed.mentions.tokens
            predicted.heads = universal_heads(tokens, predicted.mention_spans)
        if format == "jsonl" and (source := given.source):
            fields = dict(source.rows) if isinstance(source.rows, dict) else {}
            if not is_raw(given) and {"links", "resolved"} <= fields.keys():  # Of an earlier run.
                fields = {key: value for key, value in fields.items() if key not in _DETAILS}
            added = _DETAILS if self.details else () if self.to == "jsonl" else ("resolved",)
            other_text = ["text"] if is_raw(given) and fields.get("text") != given.text else []
            _note_replaced(given, fields, [*_OWN_FIELDS, *added, *other_text], findings)
            details = _details(resolved.result(), self.edits) if added else {}
            predicted.source = replace(source, rows=fields | {key: details[key] for key in added})
        write([predicted], stream := io.StringIO(newline=""), format, findings=findings)
        return stream.getvalue()


def _is_whole_file(document: Document) -> bool:
    return not (document.source and (document.source.format or document.source.line))


def _note_replaced(
    document: Document, fields: dict[str, Any], keys: list[str], findings: Findings
) -> None:
    for key in filter(fields.get, keys):
        findings.note(document.name, f"the input's field \"{key}\" is replaced by corefkit's")


def _details(result: Result, edits: Options) -> dict[str, Any]:
    record = result.to_dict(**vars(edits))
    for link in record["links"]:  # In this format, both ends are inclusive.
        link["anaphor"][1] -= 1
        link["antecedent"][1] -= 1
    return record


def _error(document: Document, problem: str) -> InputError:
    source = document.source or Source(document.name)
    return InputError(source.path, source.line, problem)


def _failure(document: Document, error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    cause = error if isinstance(error, CorefkitError) else f"{type(error).__name__}: {error}"
    return _error(document, f"{document.name} failed ({cause}).")
