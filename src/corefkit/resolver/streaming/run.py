"""`corefkit predict` for Python: batches go to the workers, and their output out in order."""

import io
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

from corefkit.corpora.splits import locate, refuse_to_overwrite
from corefkit.document import Document, Source
from corefkit.errors import CorefkitError, InputError, warn
from corefkit.files import atomic_file, descriptor_of
from corefkit.formats.raw import Cells
from corefkit.formats.reading import Findings
from corefkit.formats.table import suffix_of
from corefkit.parallel import batches, parallel_map
from corefkit.progress import for_terminal
from corefkit.reading.mail import Mail
from corefkit.resolver.request import Entities, check_markup, check_singletons, known_entities
from corefkit.resolver.resolver import Resolver
from corefkit.resolver.streaming.checkpoint import write_file, write_tree
from corefkit.resolver.streaming.inputs import Inputs, Item, Verbatim, markup_of
from corefkit.resolver.streaming.outputs import Job, Tally, with_progress
from corefkit.rewriting.edits import Options

FilePath = str | PathLike[str]

_FORMATS = ("jsonl", "conll", "conllu", "html", "resolved", "entities", "brackets")
_BY_SUFFIX = {".conll": "conll", ".conllu": "conllu", ".html": "html", ".htm": "html"}
_BY_SUFFIX |= dict.fromkeys((".jsonl", ".jsonlines", ".ndjson"), "jsonl")
_TABLES = (".csv", ".tsv")


def predict_files(
    resolver: Resolver,
    inputs: FilePath | Sequence[FilePath],
    out: FilePath | None = None,
    *,
    to: str | None = None,
    details: bool = False,
    markup: str = "auto",
    entities: Entities | FilePath | None = None,
    edits: dict[str, Any] | None = None,
    singletons: bool = False,
    skip_bad: bool = False,
    **reading: Any,
) -> Tally:
    """Resolve files and folders, and write to `out` or else to standard output.

    The arguments are the options of `corefkit predict`. `edits` holds those of `Result.edits`, and
    `reading` any of `format`, `text_field`, `split` and `ontonotes`.
    """
    data = [os.fspath(one) for one in ([inputs] if isinstance(inputs, str | PathLike) else inputs)]
    options, target = Options(**edits or {}), None if out in (None, "-") else Path(out or "")
    check_markup(markup)
    check_singletons(singletons)
    if to not in (None, *_FORMATS):
        raise CorefkitError(f"Cannot write {to!r}. Choose one of {', '.join(_FORMATS)}.")
    if details and to not in (None, "jsonl"):
        raise CorefkitError(f"--details adds fields to JSON Lines, which --to {to} is not.")
    if options != Options() and to != "resolved" and not details:
        raise CorefkitError("The options for rewriting need --to resolved, or --details.")
    lists = [entities] if isinstance(entities, str | PathLike) else []
    known = known_entities(entities)
    as_tree = to == "resolved" and out is not None and _names_a_folder(os.fspath(out), data)
    files = Inputs(data, skip_bad=skip_bad, as_tree=as_tree, **reading)
    if target and as_tree:
        _check_tree(files, target)
    elif target and target.is_dir():
        raise InputError(target, None, "this is a folder. Name a file, or add --to resolved.")
    elif target:
        refuse_to_overwrite(target, [*data, *lists])

    first, items = _with_first(iter(files))
    on_terminal = target is None and sys.stdout.isatty()
    asked_for = to or ("jsonl" if details else "brackets" if on_terminal else None)
    one_file = len(files.files) == 1
    chosen = "own" if as_tree else _choose_format(asked_for, first, one_file, target)
    if chosen != "own":
        items = (item for item in items if not isinstance(item, Verbatim))
    if chosen == "html":
        from corefkit.report import viewer

        before, after = viewer.shell(", ".join(Path(one).name for one in data if one != "-"))
        items = chain([Verbatim(before)], items, [Verbatim(after)])
    if chosen in ("conll", "conllu"):
        items = _named_apart(items, files.findings)
    colour = target is None and bool(on_terminal or os.environ.get("FORCE_COLOR"))
    colour = colour and chosen == "brackets" and not os.environ.get("NO_COLOR")
    job = Job(resolver, chosen, details, markup, known, options, skip_bad, one_file)
    job.on_terminal, job.colour, job.singletons = on_terminal, colour, singletons

    tally = Tally()
    if target is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        # Brackets bring their own colours, around text that is printable already.
        _write_stream(job, items, sys.stdout if colour else for_terminal(sys.stdout), tally)
    elif descriptor_of(target) is not None or target.is_char_device() or target.is_fifo():
        with atomic_file(target) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
            _write_stream(job, items, stream, tally)
    elif as_tree or (chosen == "own" and suffix_of(target) == ".json"):
        write_tree(job, items, target, tally)
    else:
        write_file(job, items, target, tally)
    for path, name in files.copies:
        with atomic_file(Path(out or "", name)) as draft:
            shutil.copyfile(path, draft)
    files.findings.warn()
    tally.findings.warn()
    return tally


def _names_a_folder(out: str, data: list[str]) -> bool:
    if out.endswith(("/", os.sep)) or Path(out).is_dir():
        return True
    is_new = out != "-" and not Path(out).suffix and not Path(out).exists()
    return is_new and any(one != "-" and locate(one).is_dir() for one in data)


def _check_tree(files: Inputs, folder: Path) -> None:
    listed = [*files.files, *files.copies]
    if folder.is_file():
        raise InputError(folder, None, "this is a file. Name a folder to write.")
    if shared := [name for name, count in Counter(n for _, n in listed).items() if count > 1]:
        raise InputError(folder / shared[0], None, "two inputs would be written here. Rename one.")
    sources, top = {path.resolve() for path, _ in listed}, folder.resolve()
    is_reached = any((folder / name).resolve() in sources for _, name in listed)
    if is_reached or any(path.is_relative_to(top) for path in sources):
        problem = "this holds inputs, which are never overwritten. Give --out another folder."
        raise InputError(folder, None, problem)


def _with_first(items: Iterator[Item]) -> tuple[Document | None, Iterator[Item]]:
    """The first good document, and all the items, that one included."""
    taken = []
    for item in items:
        taken.append(item)
        if isinstance(item, Document):
            return item, chain(taken, items)
    return None, iter(taken)


def _named_apart(items: Iterable[Item], findings: Findings) -> Iterator[Item]:
    """Column formats make ids of a document's name, and no worker sees all the names."""
    taken: set[str] = set()
    for number, item in enumerate(items, 1):
        if isinstance(item, Document):
            while item.name in taken:
                findings.note(item.name, "a repeated name gets the document's number added")
                item.name += f"-{number}"
            taken.add(item.name)
        yield item


def _choose_format(to: str | None, first: Document | None, one_file: bool, out: Path | None) -> str:
    """What was asked for, or else what the output's name says, or else the input's columns."""
    suffix = suffix_of(out) if out else ""
    source = first.source if first else None
    is_table = one_file and (source is None or isinstance(source.rows, Cells))
    is_mail = one_file and isinstance(first, Mail) and out and markup_of(out) == "mail"
    if is_mail and to in (None, "resolved"):
        return "own"
    if to == "resolved" or (to is None and is_table and suffix in _TABLES):
        return _resolved_form(source, is_table, one_file, out)
    kept = source.format if source and source.format in ("conll", "conllu") else "jsonl"
    chosen = to or _BY_SUFFIX.get(suffix, kept)
    names = {"jsonl": "JSON Lines", "entities": "JSON Lines", "conll": "CoNLL", "conllu": "CoNLL-U"}
    is_expected = not suffix or _BY_SUFFIX.get(suffix) == chosen or suffix.endswith(f"_{chosen}")
    is_misleading = suffix in (*_TABLES, ".xlsx") or _BY_SUFFIX.get(suffix) == "html" or not to
    if chosen in names and is_misleading and not is_expected:
        warn(
            f"{out}: the file will hold {names[chosen]}, despite its name. --to lists the formats."
        )
    return chosen


def _resolved_form(source: Source | None, is_table: bool, one_file: bool, out: Path | None) -> str:
    """Whether resolved text goes into its input's "own" form, into "records", or stands bare."""
    suffix, rows = suffix_of(out) if out else "", source and source.rows
    if suffix == ".json" and one_file and not is_table and isinstance(rows, dict):
        return "own"
    if suffix == ".json" or _BY_SUFFIX.get(suffix) == "jsonl":
        return "records"
    if out and suffix in _TABLES:
        if not is_table:
            problem = "only one table can be written back as one. Name a folder or a .jsonl file."
            raise InputError(out, None, problem)
        if isinstance(rows, Cells) and (rows.row.delimiter == "\t") != (suffix == ".tsv"):
            warn(f"{out}: the table keeps its delimiter, {rows.row.delimiter!r}, despite its name.")
    return "own" if is_table else "resolved"


def _write_stream(job: Job, items: Iterable[Item], stream: TextIO, tally: Tally) -> None:
    outputs = parallel_map(job, batches(items))
    # A bar would run into output that is shown as it comes, on a terminal or through a pager.
    for output in with_progress(outputs) if stream.seekable() and not stream.isatty() else outputs:
        stream.write(output.content.decode())
        stream.flush()
        tally.add(output)
