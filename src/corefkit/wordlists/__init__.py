"""The word lists that are too long to write out. NOTICE.txt gives their sources and licences."""

import gzip
from functools import cache
from importlib.resources import files


def first_names() -> dict[str, str]:
    """Lower-case first names, each `male`, `female` or `either`."""
    return _read("first_names.txt.gz")


def noun_supersenses() -> dict[str, str]:
    """Singular common nouns, each with its WordNet supersense, such as `person` or `artifact`."""
    return _read("nouns.txt.gz")


@cache
def _read(name: str) -> dict[str, str]:
    lines = gzip.decompress(files(__name__).joinpath(name).read_bytes()).decode().splitlines()
    return {word: label for label, *words in map(str.split, lines) for word in words}
