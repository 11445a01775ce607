"""Rebuild the word lists in `corefkit/wordlists` from WordNet 3.0 and Faker.

    pip install faker
    python tools/build_wordlists.py WORDNET_DICT_FOLDER

The lists decide what a stored model sees, so raise `ANALYSIS_VERSION` when they change.
"""

import gzip
import pkgutil
import sys
from collections import Counter, defaultdict
from importlib import import_module
from pathlib import Path

import faker.providers.person

DATA = Path(__file__).parent.parent / "src/corefkit/wordlists"

# WordNet's lexicographer files 3 to 28.
SUPERSENSES = """tops act animal artifact attribute body cognition communication event feeling
food group location motive object person phenomenon plant possession process quantity relation
shape state substance time""".split()  # noqa: SIM905


def noun_supersenses(wordnet: Path) -> dict[str, str]:
    """The supersense of each common noun's most frequent sense."""
    synsets = {}
    for fields in _records(wordnet / "data.noun"):
        words = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
        synsets[fields[0]] = SUPERSENSES[int(fields[1]) - 3], words
    nouns = {}
    for fields in _records(wordnet / "index.noun"):
        word, senses = fields[0], [synsets[offset] for offset in fields[-int(fields[2]) :]]
        # A sense spelled with a capital is a name, such as the poet Frost.
        common = [supersense for supersense, words in senses if word in words]
        if word.isalpha() and common and common[0] != "tops":
            nouns[word] = common[0]
    return nouns


def first_names() -> dict[str, str]:
    """Each first name's usual gender. English lists outvote those of other languages."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for locale in pkgutil.iter_modules(faker.providers.person.__path__):
        provider = import_module(f"faker.providers.person.{locale.name}").Provider
        weight = {"en_US": 6, "en_GB": 6, "en": 1}.get(locale.name, 1)
        for gender in ("male", "female"):
            for attribute in (f"first_names_{gender}", f"first_romanized_names_{gender}"):
                names = getattr(provider, attribute, ())
                for name in set(names) if isinstance(names, (tuple, list, dict)) else ():
                    if name.isalpha() and len(name) > 2 and max(name) < "ɐ":
                        votes[name.lower()][gender] += weight
    return {
        name: gender if count >= 0.7 * tally.total() else "either"
        for name, tally in votes.items()
        for gender, count in tally.most_common(1)
    }


def _records(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines() if not line.startswith(" ")]


def _write(name: str, entries: dict[str, str]) -> None:
    """One line a class: its name, then its words."""
    classes = defaultdict(list)
    for word, label in sorted(entries.items()):
        classes[label].append(word)
    text = "".join(f"{label} {' '.join(words)}\n" for label, words in sorted(classes.items()))
    (DATA / name).write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    _write("nouns.txt.gz", noun_supersenses(Path(sys.argv[1])))
    _write("first_names.txt.gz", first_names())
