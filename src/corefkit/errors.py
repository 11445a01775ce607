"""The errors and warnings that corefkit raises for its users."""

import warnings
from os import PathLike


class CorefkitError(Exception):
    """Something that the user can mend. The message gives the cause and the remedy."""


class InputError(CorefkitError):
    """A file or folder cannot be used. The message starts with `PATH:LINE:`, or `PATH:`."""

    def __init__(self, path: str | PathLike[str], line: int | None, problem: str) -> None:
        # Passing the arguments on lets the error be pickled back from a worker process.
        super().__init__(str(path), line, problem)
        self.path, self.line, self.problem = str(path), line, problem

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.problem}"


class CorefkitWarning(UserWarning):
    """The work went on, but something was changed, left out or assumed."""


def warn(message: str) -> None:
    warnings.warn(message, CorefkitWarning, stacklevel=3)
