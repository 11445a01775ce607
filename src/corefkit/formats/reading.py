"""The state of reading one file, the builder of every document, and what was found."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

from corefkit.document import Chains, Document, FileSyntax, Source, Span, sorted_chains
from corefkit.errors import CorefkitError, InputError, warn
from corefkit.formats import text
from corefkit.formats.names import UNKNOWN, genre_of, known_speakers, numbered, without_gz
from corefkit.formats.text import Line

DISCONTINUOUS = "a discontinuous mention is read as one span, from its first word to its last"
NOT_READ = "looks like coreference but was not understood, so its document is read with no links"
LOOKS_LIKE_CHAINS = re.compile(r"co.?ref|cluster|chain|anteced|anaph|markable|entity.?id", re.I)
_ZERO = "a mention of zero width covers no word, and is left out"
_REPEATED = "a span is listed more than once, and counts only in the first chain that lists it"


@dataclass
class Findings:
    """Problems and notes from any number of files.

    The first problem is raised, unless `keep_going` asks for a list of them all.
    """

    keep_going: bool = False
    problems: list[InputError] = field(default_factory=list)
    _counts: Counter[str] = field(default_factory=Counter)
    _first_places: dict[str, str] = field(default_factory=dict)

    def refuse(self, error: InputError) -> None:
        if not self.keep_going:
            raise error
        self.problems.append(error)

    @contextmanager
    def carrying_on(self) -> Iterator[None]:
        """With `keep_going`, a problem in the block ends that block and nothing more."""
        try:
            yield
        except InputError as error:
            self.refuse(error)

    def note(self, place: str, message: str, count: int = 1) -> None:
        """Record that something was left out or changed. Equal messages are counted together."""
        if count:
            self._counts[message] += count
            self._first_places.setdefault(message, place)

    @property
    def entries(self) -> list[tuple[str, str, int]]:
        """The notes as arguments of `note`, to add them to those of another process."""
        return [(self._first_places[note], note, count) for note, count in self._counts.items()]

    @property
    def notes(self) -> list[str]:
        return [
            f"{place}: {message}" + (f" ({count:,} times in all)." if count > 1 else ".")
            for place, message, count in self.entries
        ]

    def warn(self) -> None:
        for note in self.notes:
            warn(note)


@dataclass
class Reading:
    path: Path
    findings: Findings
    name: str = ""  # What unnamed documents are named after, if not the file's stem.
    response: bool = False
    """The file holds a system's output: where it has gold chains too, they are not read."""
    text_field: str | None = None  # Where raw records hold their text, if not in "text".
    between: list[str] = field(default_factory=list)
    """A table's header and other lines that are no records, until a writer takes them."""
    is_array: bool = False  # The file's records stand in a JSON array.
    _unnamed: int = 0
    _suspicion: tuple[int, str] | None = None

    def error(self, line: int | None, problem: str) -> InputError:
        """For a problem after which the rest of the document makes no sense."""
        return InputError(self.path, line, problem)

    def refuse(self, line: int | None, problem: str) -> None:
        """For a problem that `corefkit check` can read past."""
        self.findings.refuse(self.error(line, problem))

    def note(self, line: int, message: str) -> None:
        self.findings.note(f"{self.path}:{line}", message)

    def suspect(self, line: int, what: str) -> None:
        """For annotation that is not read. It is reported if the document ends up with no links."""
        self._suspicion = self._suspicion or (line, f"{what} {NOT_READ}")

    def next_name(self) -> str:
        """The name of a document that the file leaves unnamed: `stem`, then `stem_1` and on."""
        stem = self.name or without_gz(self.path).stem.strip("<>").replace("^", "/")
        stem = stem.encode(errors="replace").decode()
        self._unnamed += 1
        return numbered(stem, self._unnamed - 1)

    def source(self, line: int, format: str, rows: object = None) -> Source:
        return Source(str(self.path), line, format, rows)

    def limit(self, line: int | None, size: int, limit: int, what: str) -> None:
        text.check_limit(self.path, line, size, limit, what)

    def keep(self, block: list[Line], line: Line) -> None:
        """Add a line to those of one document, within the limits."""
        block.append(line)
        self.limit(line.number, len(line.text), text.MAX_ROW_CHARACTERS, "characters in a line")
        self.limit(line.number, len(block), text.MAX_DOCUMENT_LINES, "lines in a document")

    def document(
        self,
        name: str | None,
        source: Source,
        words: list[str],
        chains: Iterable[Iterable[Span]],
        *,
        lines: Sequence[int] = (),
        speakers: Sequence[str] = (),
        tags: Sequence[str] = (),
        **fields: Any,
    ) -> Document:
        """Build a document, within the limits. Every reader ends here.

        `chains` come in the file's order. `lines`, `speakers` and `tags` have a value for each
        word, as far as the format has them, and `fields` are any other fields of `Document`.
        """
        lines = lines or [source.line or 1] * max(len(words), 1)
        document = Document(name or self.next_name(), words, source=source, **fields)
        document.genre = document.genre or genre_of(document.name)
        document.speakers = known_speakers([*speakers])
        if not UNKNOWN.issuperset(tags):
            document.syntax = FileSyntax(tags=[*tags])
        document.chains = self._distinct(chains, lines, document)
        self.limit_each(lines, map(len, words), text.MAX_WORD_CHARACTERS, "characters in a word")
        for start, end in document.sentence_spans if document.sentence_starts else []:
            self.limit(lines[start], end - start, text.MAX_SENTENCE_WORDS, "words in a sentence")
        steps = [0] * (len(words) + 1)
        for start, end in document.mention_spans:
            steps[start] += 1
            steps[end] -= 1
        self.limit_each(lines, accumulate(steps), text.MAX_NESTING, "nested mentions")
        if self._suspicion and all(len(chain) < 2 for chain in document.chains):
            self.note(*self._suspicion)
        self._suspicion = None
        return document

    def limit_each(self, lines: Sequence[int], sizes: Iterable[int], limit: int, what: str) -> None:
        for line, size in zip(lines, sizes, strict=False):
            if size > limit:
                self.limit(line, size, limit, what)

    def _distinct(
        self, chains: Iterable[Iterable[Span]], lines: Sequence[int], document: Document
    ) -> Chains:
        """The chains without repeated spans, and without empty ones, which are counted."""
        chain_of: dict[Span, int] = {}
        for number, chain in enumerate(chains):
            for start, end in chain:
                if start == end:
                    document.zero_mentions += 1
                    self.note(lines[min(start, len(lines) - 1)], _ZERO)
                elif (start, end) in chain_of:
                    self.note(lines[start], _REPEATED)
                else:
                    chain_of[start, end] = number
        return sorted_chains(spans for _, spans in groupby(chain_of, chain_of.get))


def starts_of(sentences: Sequence[object]) -> list[int]:
    """Where the sentences start, given a label for each word that changes with its sentence."""
    return [at for at, label in enumerate(sentences) if at == 0 or label != sentences[at - 1]]


def quoted(value: object) -> str:
    """A piece of the user's file, short and printable enough for a message."""
    shown = repr(value)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."


def documents_of(given: object, action: str) -> Iterator[Document]:
    """One document or many. A resolver's result stands for the document that it holds."""
    is_many = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    for item in given if is_many else [given]:  # type: ignore[attr-defined]
        document = getattr(item, "document", item)
        if not isinstance(document, Document):
            raise CorefkitError(
                f"cannot {action} {quoted(document)}. Give the documents that `corefkit.read` "
                "returns, or a resolver's results."
            )
        yield document
