"""What readers and writers have to tell the user, gathered so that it is told once."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from corefkit.errors import InputError, warn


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
