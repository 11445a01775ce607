"""Which files make up a data set: its splits, and the files to take from an OntoNotes tree."""

import os
import re
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from corefkit.errors import CorefkitError, InputError, warn
from corefkit.files import current_folder, is_standard_input
from corefkit.formats.brat import text_file_for
from corefkit.formats.names import without_gz
from corefkit.formats.reading import quoted
from corefkit.formats.table import format_named, suffix_of
from corefkit.formats.text import read_lines

SAMPLE = Path(__file__).parent / "sample"
"""A small model-labelled corpus that ships with the package."""

SPLITS = ("train", "dev", "test")
_OTHER_NAMES = {"training": "train", "development": "dev", "valid": "dev", "validation": "dev"}
_SPLIT_OF = {split: split for split in SPLITS} | _OTHER_NAMES
FOLDS_FILE = "folds.json"
# A project's own files are told by their usual capitals, since `notice.txt` may be a document.
_HOUSEKEEPING = re.compile(
    r"README([-_.].*)?|(LICEN[CS]E|COPYING|NOTICE|CHANGELOG|CITATION|AUTHORS)(\.\w+)?"
    r"|(?i:readme(\.(md|rst|txt))?|.*\.(conf|bak|swp)|.*~|~\$.*|thumbs\.db|desktop\.ini"
    r"|__macosx|__pycache__|\..*)"
)
WRAPPER = re.compile(
    r"data|v[0-9]+|conll-?2012(?!-test).*|conll-formatted.*|ontonotes.*", re.IGNORECASE
)
"""The folders that stand above the splits."""
OTHER_LANGUAGES = {"arabic", "chinese"}
SHARED_TASK_TEST = "conll-2012-test"
_FILE = re.compile(r"(.+)\.(?:v([0-9]+)_)?(gold|auto)\w*_(conll|skel)", re.IGNORECASE)
_SHARED_TASK_VERSIONS = {"0", "1", "2", "3", "4", "9"}
_MENTION_END = re.compile(r"[0-9]\)\s*$")


def locate(data: str | PathLike[str]) -> Path:
    """The path that DATA stands for: itself, or the sample corpus for the name `sample`."""
    if not isinstance(data, str | PathLike):
        raise CorefkitError(f"cannot read {quoted(data)}. Give the path of a file or folder.")
    path = Path(os.path.expanduser(data))  # noqa: PTH111 (Path raises for a file named ~x)
    if os.fspath(data) and os.path.exists(path):  # noqa: PTH110 (Path raises for a long name)
        return current_folder(path) if path.is_dir() else path
    if path == Path("sample"):
        return SAMPLE
    remedy = "Check the path, fetch a corpus with `corefkit download`, or try the name `sample`."
    raise InputError(data, None, f"no such file or folder. {remedy}")


def find_splits(data: str | PathLike[str]) -> dict[str, Path]:
    """A corpus's `train`, `dev` and `test`, as far as it has them. Empty for anything else."""
    folder = locate(data)
    if not folder.is_dir():
        return {}
    entries = _entries(folder)
    folders = [entry for entry in entries if entry.is_dir()]
    files = [entry for entry in entries if entry.is_file() and format_named(entry)]
    splits = _named_splits(folders, files)
    if not splits and not files:
        # OntoNotes keeps its splits under conll-2012/v4/data, and a second test set under v9.
        for inner in sorted(folders, key=lambda inner: (len(inner.name), inner.name)):
            if (len(folders) == 1 or WRAPPER.fullmatch(inner.name)) and not _is_cycle(inner):
                splits = find_splits(inner) | splits
    return {split: splits[split] for split in SPLITS if split in splits}


def list_files(
    data: str | PathLike[str], split: str | None = None, ontonotes: str = "gold"
) -> list[Path]:
    """The files that reading `data` takes, in order. `split` counts only for a corpus."""
    if ontonotes not in ("gold", "auto"):
        raise CorefkitError(f"ontonotes must be 'gold' or 'auto', not {ontonotes!r}.")
    root = locate(data)
    splits = {} if split is None else find_splits(root)
    if split is not None and splits:
        wanted = _SPLIT_OF.get(split.lower())
        if wanted not in splits:
            problem = f"the corpus has no {split} split. It has: {', '.join(splits)}."
            raise InputError(root, None, problem)
        root = splits[wanted]
    if not root.is_dir():
        return [root]
    files = _choose_ontonotes(list(_walk(root, set())), root, ontonotes)
    brat_texts = {text_file_for(file) for file in files if suffix_of(file) == ".ann"}
    files = [file for file in files if file not in brat_texts and file != root / FOLDS_FILE]
    if not files:
        raise InputError(root, None, "the folder holds no files to read. Check the path.")
    if split is not None and not splits:
        _refuse_mixed_splits(files, root)
    return files


def _refuse_mixed_splits(files: list[Path], root: Path) -> None:
    """A folder of several corpora would otherwise be trained on whole, test sets included."""
    folders = {name.lower() for file in files for name in file.parent.relative_to(root).parts}
    if len({_SPLIT_OF[name] for name in folders if name in _SPLIT_OF}) > 1:
        problem = "the folder is no corpus, but has different splits further down."
        raise InputError(root, None, f"{problem} Name the one that holds train, dev and test.")


def files_behind(data: str | PathLike[str]) -> Iterator[Path]:
    """Every file that reading `data` might open, whatever the split and the options."""
    try:
        root = locate(data)
    except InputError:
        return
    for file in _walk(root, set()) if root.is_dir() else [root]:
        yield file
        if suffix_of(file) == ".ann":
            yield text_file_for(file)
        elif suffix_of(file) == ".txt":
            yield file.with_suffix(".ann")


def refuse_to_overwrite(out: Path, inputs: Iterable[str | PathLike[str]]) -> None:
    """Raise if `out` is an input under any name: a link, or a file in an input folder."""
    if not out.is_file():
        return
    for data in inputs:
        is_piped = str(data) == "-" and is_standard_input(out)
        if is_piped or any(file.exists() and out.samefile(file) for file in files_behind(data)):
            problem = "this is one of the inputs, which are never overwritten."
            raise InputError(out, None, f"{problem} Give --out another name.")


def _named_splits(folders: list[Path], files: list[Path]) -> dict[str, Path]:
    """Splits as folders, or as files like train.english.jsonlines and en_gum-corefud-dev.conllu."""
    named = {folder: split for folder in folders if (split := _SPLIT_OF.get(folder.name.lower()))}
    if shared_task := [folder for folder in folders if folder.name == SHARED_TASK_TEST]:
        named = {folder: split for folder, split in named.items() if split != "test"}
        named[shared_task[0]] = "test"
    named_files = {
        file: _SPLIT_OF[word]
        for file in files
        for word in re.split(r"[-_.]", file.name.lower())
        if word in _SPLIT_OF and _SPLIT_OF[word] not in named.values()
    }
    # A file or two that happen to have `test` or `train` in their names make no corpus.
    if 2 * len(named_files) > len(files) and len({*named.values(), *named_files.values()}) > 1:
        named |= named_files
    splits: dict[str, Path] = {}
    for path, split in named.items():
        if splits.setdefault(split, path) != path:
            problem = f"{splits[split].name} and {path.name} could each be the {split} split."
            raise InputError(path.parent, None, f"{problem} Put its files in one folder, {split}.")
    return splits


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
        or (format_named(entry) and not entry.name.startswith((".", "~")))
    ]


def _is_cycle(folder: Path) -> bool:
    return folder.resolve() in [parent.resolve() for parent in folder.parents]


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    entries = _entries(folder)
    has_english = any(entry.name.lower() == "english" for entry in entries)
    for entry in entries:
        if not entry.is_dir():
            yield entry
        elif has_english and entry.name.lower() in OTHER_LANGUAGES:
            continue
        elif entry.resolve() not in seen:
            yield from _walk(entry, seen)


def _choose_ontonotes(files: list[Path], root: Path, wanted: str) -> list[Path]:
    """Of an OntoNotes tree, one file for each English document that has a coreference layer."""
    own = [file for file in files if _FILE.fullmatch(without_gz(file).name)]
    others = sorted({*files} - {*own})
    chosen = _one_of_each(_with_one_test_set(own, root), root, wanted)
    annotated = [file for file in chosen if not _lacks_coreference_layer(file)] or chosen
    if len(annotated) < len(chosen):
        warn(
            f"{root}: {len(chosen) - len(annotated):,} of {len(chosen):,} OntoNotes files have no "
            "coreference layer, and are left out."
        )
    # Beside the annotations lie scripts and lists of ids.
    return sorted([*annotated, *filter(format_named, others)]) if chosen else others


def _with_one_test_set(files: list[Path], root: Path) -> list[Path]:
    """The whole release has the shared task's test set beside a larger one."""
    folders = {folder for file in files for folder in file.parents if folder.is_relative_to(root)}
    for folder in sorted(folder for folder in folders if folder.name == SHARED_TASK_TEST):
        larger = folder.with_name("test")
        if larger.is_dir():
            warn(f"{folder}: the shared task's test set is read, and `test` beside it is not.")
            files = [file for file in files if not file.is_relative_to(larger)]
    return files


def _one_of_each(files: list[Path], root: Path, wanted: str) -> list[Path]:
    """Gold, auto and skeleton files of one document stand side by side."""
    versions: dict[tuple[object, ...], dict[str, Path]] = {}
    for file in files:
        found = _FILE.fullmatch(without_gz(file).name)
        folders = [name.lower() for name in file.parent.relative_to(root).parts]
        if found and not OTHER_LANGUAGES.intersection(folders):
            # The same document may stand under v4 and v9: the first, v4, has the chains.
            key = (*(name for name in folders if not WRAPPER.fullmatch(name)), found[1])
            kind = "skel" if found[4].lower() == "skel" else found[3].lower()
            versions.setdefault(key, {}).setdefault(kind, file)
    other = "auto" if wanted == "gold" else "gold"
    lacking = [kinds for kinds in versions.values() if wanted not in kinds and other in kinds]
    if lacking and len(lacking) == len(versions):
        problem = f"there are no *_{wanted}_conll files, only {other} ones."
        raise InputError(root, None, f"{problem} Use --ontonotes {other}.")
    if lacking:
        warn(
            f"{lacking[0][other]}: {len(lacking)} of {len(versions)} documents have no {wanted} "
            f"file, so their {other} file is read."
        )
    # A skeleton that was never filled in is kept, for the reader to explain.
    return [kinds.get(wanted) or kinds.get(other) or kinds["skel"] for kinds in versions.values()]


def _lacks_coreference_layer(file: Path) -> bool:
    """The whole release shows this only by an empty last column.

    Every document of the shared task was annotated, even one in which nothing corefers.
    """
    found = _FILE.fullmatch(without_gz(file).name)
    if not found or found[2] in _SHARED_TASK_VERSIONS or SHARED_TASK_TEST in file.parts:
        return False
    try:
        return not any(_MENTION_END.search(text[-20:]) for _, text in read_lines(file))
    except InputError:
        return False  # The reader will report it.
