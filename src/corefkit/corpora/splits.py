"""Which files make up a data set: its splits, and the right files of an OntoNotes tree."""

import os
import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from corefkit.errors import CorefkitError, InputError, warn
from corefkit.formats.brat import text_file_for
from corefkit.formats.conll import SKELETON
from corefkit.formats.names import without_gz

SAMPLE = Path(__file__).parent / "sample"
"""A small model-labelled corpus that ships with the package."""

_SPLIT_OF = {
    "train": "train",
    "training": "train",
    "dev": "dev",
    "development": "dev",
    "valid": "dev",
    "validation": "dev",
    "test": "test",
}
_SPLITS = ("train", "dev", "test")
_WRAPPER = re.compile(r"data|v[0-9]+|conll-?2012.*|conll-formatted.*|ontonotes.*", re.IGNORECASE)
_ONTONOTES_FILE = re.compile(r"(.+)\.(?:v([0-9]+)_)?(gold|auto)\w*_(conll|skel)", re.IGNORECASE)
_OTHER_LANGUAGES = {"arabic", "chinese"}
_HOUSEKEEPING = re.compile(
    r"(readme|licen[cs]e|copying|notice|changelog|citation|authors)([-_.].*)?"
    r"|.*\.(md|rst|conf|bak|swp)|.*~|~\$.*|thumbs\.db|desktop\.ini|__macosx|__pycache__|\..*",
    re.IGNORECASE,
)
_CORPUS_SUFFIX = re.compile(r"\.(\w*conllu?|jsonl(ines)?|ann|tsv)", re.IGNORECASE)


def locate(data: str | PathLike[str]) -> Path:
    """The path that DATA stands for: itself, or the sample corpus for the name `sample`."""
    path = Path(data).expanduser()
    if os.fspath(data) and path.exists():
        return path
    if path == Path("sample"):
        return SAMPLE
    raise InputError(
        data,
        None,
        "no such file or folder. Check the path, fetch a corpus with `corefkit download`, or "
        "try the name `sample`.",
    )


def find_splits(data: str | PathLike[str]) -> dict[str, Path]:
    """A corpus's `train`, `dev` and `test`, as far as it has them. Empty for anything else."""
    folder = locate(data)
    if not folder.is_dir():
        return {}
    entries = _entries(folder)
    found = _named_splits([entry for entry in entries if entry.is_dir()])
    if not found:
        # Splits as single files: train.english.jsonlines, en_gum-corefud-dev.conllu.
        files = [entry for entry in entries if entry.is_file() and has_corpus_suffix(entry)]
        found = _named_splits(files)
        if any(len(paths) > 1 for paths in found.values()) or len(found) < len(files):
            found = {}
    for split, paths in found.items():
        if len(paths) > 1:
            names = " and ".join(path.name for path in paths)
            raise InputError(folder, None, f"{names} are both the {split} split. Keep one.")
    if found:
        return {split: found[split][0] for split in _SPLITS if split in found}
    if any(entry.is_file() and has_corpus_suffix(entry) for entry in entries):
        return {}
    # OntoNotes keeps its splits under conll-2012/v4/data, and the test keys also under v9.
    splits: dict[str, Path] = {}
    for entry in sorted(entries, key=lambda entry: (len(entry.name), entry.name)):
        if entry.is_dir() and _WRAPPER.fullmatch(entry.name) and not _leads_back(entry):
            splits = find_splits(entry) | splits
    return {split: splits[split] for split in _SPLITS if split in splits}


def list_files(
    data: str | PathLike[str], split: str | None = None, ontonotes: str = "gold"
) -> list[Path]:
    """The files that reading `data` takes, in order. `split` counts only for a corpus."""
    if ontonotes not in ("gold", "auto"):
        raise CorefkitError(f"ontonotes must be 'gold' or 'auto', not {ontonotes!r}.")
    root = locate(data)
    if split is not None and (splits := find_splits(root)):
        wanted = _SPLIT_OF.get(split.lower())
        if wanted not in splits:
            problem = f"the corpus has no {split} split. It has: {', '.join(splits)}."
            raise InputError(root, None, problem)
        root = splits[wanted]
    if not root.is_dir():
        return [root]
    files = _choose_ontonotes(list(_walk(root, set())), root, ontonotes)
    brat_texts = {text_file_for(file) for file in files if _suffix(file) == ".ann"}
    files = [file for file in files if file not in brat_texts]
    if not files:
        raise InputError(root, None, "the folder holds no files to read. Check the path.")
    return files


def files_behind(data: str | PathLike[str]) -> Iterator[Path]:
    """Every file that reading `data` might open, whatever the split and the options."""
    root = SAMPLE if Path(data) == Path("sample") and not Path(data).exists() else Path(data)
    for file in _walk(root, set()) if root.is_dir() else [root]:
        yield file
        if _suffix(file) == ".ann":
            yield text_file_for(file)
        elif _suffix(file) == ".txt":
            yield file.with_suffix(".ann")


def has_corpus_suffix(path: Path) -> bool:
    return bool(_CORPUS_SUFFIX.fullmatch(_suffix(path)))


def _suffix(path: Path) -> str:
    return without_gz(path).suffix.lower()


def _named_splits(entries: list[Path]) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for entry in entries:
        name = entry.name.lower()
        words = [name] if entry.is_dir() else re.split(r"[-_.]", name)
        if split := next((_SPLIT_OF[word] for word in words if word in _SPLIT_OF), None):
            found.setdefault(split, []).append(entry)
    # One file that happens to have `test` in its name makes no corpus.
    return found if len(found) > 1 or all(entry.is_dir() for entry in entries) else {}


def _entries(folder: Path) -> list[Path]:
    """What a folder holds, without hidden files, READMEs and the like."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        problem = f"cannot be read ({error.strerror}). Check the folder's permissions."
        raise InputError(folder, None, problem) from error
    return [
        entry
        for entry in entries
        if not _HOUSEKEEPING.fullmatch(entry.name)
        or (has_corpus_suffix(entry) and not entry.name.startswith((".", "~")))
    ]


def _leads_back(folder: Path) -> bool:
    return folder.resolve() in [parent.resolve() for parent in folder.parents]


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    entries = _entries(folder)
    has_english = any(entry.name.lower() == "english" for entry in entries)
    for entry in entries:
        if not entry.is_dir():
            yield entry
        elif has_english and entry.name.lower() in _OTHER_LANGUAGES:
            continue
        elif entry.resolve() not in seen:
            yield from _walk(entry, seen)


def _choose_ontonotes(files: list[Path], root: Path, wanted: str) -> list[Path]:
    """One file a document, where OntoNotes has gold, auto and skeleton files side by side."""
    others: list[Path] = []
    versions: dict[tuple[object, ...], dict[str, Path]] = {}
    for file in files:
        found = _ONTONOTES_FILE.fullmatch(without_gz(file).name)
        folders = [name.lower() for name in file.parent.relative_to(root).parts]
        if not found:
            others.append(file)
        elif not _OTHER_LANGUAGES.intersection(folders):
            # The same document may stand under v4 and v9: the first, v4, has the chains.
            key = (*(name for name in folders if not _WRAPPER.fullmatch(name)), found[1])
            kind = "skel" if found[4].lower() == "skel" else found[3].lower()
            versions.setdefault(key, {}).setdefault(kind, file)
    if not versions:
        return others
    lacking = [kinds for kinds in versions.values() if wanted not in kinds]
    unfilled = [kinds["skel"] for kinds in lacking if len(kinds) == 1]
    if unfilled:
        count = f"{len(unfilled)} of {len(versions)} documents have no *_conll file"
        raise InputError(unfilled[0], None, f"{count}, and {SKELETON}")
    other = "auto" if wanted == "gold" else "gold"
    if len(lacking) == len(versions):
        problem = (
            f"there are no *_{wanted}_conll files, only {other} ones. Use --ontonotes {other}."
        )
        raise InputError(root, None, problem)
    if lacking:
        warn(
            f"{lacking[0][other]}: {len(lacking)} of {len(versions)} documents have no {wanted} "
            f"file, so their {other} file is read."
        )
    chosen = [kinds.get(wanted) or kinds[other] for kinds in versions.values()]
    # Beside the annotations lie scripts and lists of ids.
    return sorted(chosen + [file for file in others if has_corpus_suffix(file)])
