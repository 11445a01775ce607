"""The state of reading one file, the checks that every document passes, and what was found."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path

from corefkit.document import Chains, Document, Span
from corefkit.errors import CorefkitError, InputError, warn
from corefkit.formats.names import genre_of, numbered, without_gz
from corefkit.formats.text import (
    MAX_DOCUMENT_LINES,
    MAX_NESTING,
    MAX_ROW_CHARACTERS,
    MAX_SENTENCE_WORDS,
    MAX_WORD_CHARACTERS,
    Line,
)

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
        return [(self._first_places[text], text, count) for text, count in self._counts.items()]

    @property
    def notes(self) -> list[str]:
        return [
            f"{self._first_places[message]}: {message}"
            + (f" ({count:,} times in all)." if count > 1 else ".")
            for message, count in self._counts.items()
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

    def unknown_link(self, line: int, label: str) -> None:
        message = f"a {quoted(label)} link is not taken as coreference; if it is, rename it Coref"
        self.note(line, message)

    def next_name(self) -> str:
        """The name of a document that the file leaves unnamed: `stem`, then `stem_1` and on."""
        stem = self.name or without_gz(self.path).stem.strip("<>").replace("^", "/")
        stem = stem.encode(errors="replace").decode()
        self._unnamed += 1
        return numbered(stem, self._unnamed - 1)

    def keep(self, block: list[Line], line: Line) -> None:
        """Add a line to those of one document, within the limits."""
        if len(line.text) > MAX_ROW_CHARACTERS:
            raise self.error(
                line.number,
                f"the line is over the limit of {MAX_ROW_CHARACTERS:,} characters. "
                "Check the file's line ends and its format.",
            )
        if len(block) >= MAX_DOCUMENT_LINES:
            raise self.error(
                line.number,
                f"the document is over the limit of {MAX_DOCUMENT_LINES:,} lines. "
                "Split it into several.",
            )
        block.append(line)

    def finish(
        self, document: Document, chains: Iterable[Iterable[Span]], word_lines: Sequence[int]
    ) -> Document:
        """Check a document against the limits, and give it its chains, taken in file order."""
        for word, line in zip(document.words, word_lines, strict=True):
            if len(word) > MAX_WORD_CHARACTERS:
                self.refuse(
                    line,
                    f"a word of {len(word):,} characters is over the limit of "
                    f"{MAX_WORD_CHARACTERS:,}. Check how the text was tokenised.",
                )
        for start, end in document.sentence_spans if document.sentence_starts else []:
            if end - start > MAX_SENTENCE_WORDS:
                self.refuse(
                    word_lines[start],
                    f"a sentence of {end - start:,} words is over the limit of "
                    f"{MAX_SENTENCE_WORDS:,}. Mark the sentence breaks.",
                )
        chains = [list(chain) for chain in chains]
        zeros = [start for chain in chains for start, end in chain if start == end]
        for start in zeros:
            self.note(word_lines[min(start, len(word_lines) - 1)] if word_lines else 1, _ZERO)
        spans = ([span for span in chain if span[0] < span[1]] for chain in chains)
        kept = self._without_repeats(spans, word_lines)
        document = replace(document, chains=kept, zero_mentions=len(zeros))
        if self._suspicion and all(len(chain) < 2 for chain in document.chains):
            self.note(*self._suspicion)
        self._suspicion = None
        steps = [0] * (len(word_lines) + 1)
        for start, end in document.mention_spans:
            steps[start] += 1
            steps[end] -= 1
        self.check_nesting(accumulate(steps), word_lines, "mentions")
        document.genre = document.genre or genre_of(document.name)
        return document

    def check_nesting(self, depths: Iterable[int], lines: Sequence[int], what: str) -> None:
        for depth, line in zip(depths, lines, strict=False):
            if depth > MAX_NESTING:
                raise self.too_deep(line, what)

    def too_deep(self, line: int, what: str) -> InputError:
        return self.error(
            line,
            f"{what} are nested deeper than the limit of {MAX_NESTING}. "
            "Check that each one is closed where it ends.",
        )

    def _without_repeats(self, chains: Iterable[Iterable[Span]], lines: Sequence[int]) -> Chains:
        seen: set[Span] = set()
        kept: Chains = []
        for chain in chains:
            kept.append([])
            for span in chain:
                if span in seen:
                    self.note(lines[span[0]], _REPEATED)
                else:
                    seen.add(span)
                    kept[-1].append(span)
        return kept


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
