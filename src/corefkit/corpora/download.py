"""Fetching a public corpus from its publisher, at a pinned commit and with pinned checksums."""

import json
import logging
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from http import HTTPStatus
from os import PathLike
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile

import pooch
import requests

from corefkit.corpora import passages
from corefkit.corpora.splits import FOLDS_FILE, SPLITS
from corefkit.document import FileSyntax, NodeChains
from corefkit.errors import CorefkitError, InputError, warn
from corefkit.files import atomic_file, atomic_folder, cache_folder, contents, downloads_forbidden
from corefkit.formats import read_file, read_text, write
from corefkit.formats.reading import Findings
from corefkit.progress import log, track

Fetched = dict[str, Path]
"""The publisher's files by their names. A fold's list of documents is under `FOLD/NAME`.

A corpus that lists its own checksums has many publishers, and its files go by their addresses.
"""
_BASE_URL = "https://raw.githubusercontent.com"
_CREDIT_FILE = "README.md"
_GONE = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE, HTTPStatus.UNAVAILABLE_FOR_LEGAL_REASONS)
_TIMEOUTS = (5, 30)  # Seconds to connect, and to wait for data.


@dataclass(frozen=True)
class Corpus:
    """Its files and their commits are listed in `checksums/NAME.txt`, or by `checksums`."""

    credit: str
    arrange: Callable[[Fetched, Path, int], str | None]
    """Lays the files out in a folder, as the splits of one fold. It may give more of the credit."""
    optional_files: str = ""
    """A pattern for the names of the files that a server may lack."""
    folds: int = 1
    checksums: Callable[[], dict[str, str]] | None = None


def _arrange_ontogum(files: Fetched, out: Path, fold: int) -> None:
    """Join each CoNLL-U file with its trees, and write them as CoNLL-2012."""
    shutil.copyfile(files["LICENSE.txt"], out / "LICENSE.txt")
    for section in read_text(files["splits.md"]).split("\n## ")[1:]:
        split, *names = section.replace("*", " ").split()
        # splits.md also lists Reddit, which is published without its text, and GENTLE.
        for name in (name for name in names if f"{name}.conllu" in files):
            # A few spans stand in two chains. The user cannot mend that, so no warning is shown.
            [document] = read_file(files[f"{name}.conllu"], "conllu", findings=Findings())
            bits = list(_parse_bits(read_text(files[f"{name}.ptb"])))
            document = replace(
                document,
                name=f"{document.genre}/{name}_0",
                syntax=replace(document.syntax or FileSyntax(), parse_bits=bits),
                source=None,
            )
            (out / split).mkdir(exist_ok=True)
            with (out / split / f"{name}.conll").open("w", encoding="utf-8", newline="") as stream:
                write([document], stream, "conll")


def _parse_bits(trees: str) -> Iterator[str]:
    """Penn Treebank trees as the parse column of CoNLL-2012, which has no function tags."""
    bare = re.sub(r"\([^\s()]+\s+[^\s()]+\)", "*", trees)
    bare = re.sub(r"(?<=[A-Z])[-=][^\s()*]+|\s", "", bare).replace("(ROOT", "(TOP")
    yield from re.findall(r"[^*]*\*\)*", bare)


def _arrange_litbank(files: Fetched, out: Path, fold: int) -> None:
    def listed(number: int, split: str) -> list[str]:
        names = read_text(files[f"{number}/{split}.ids"]).split()
        return sorted(Path(name).with_suffix(".conll").name for name in names)

    folds = [{split: listed(number, split) for split in SPLITS} for number in range(10)]
    (out / FOLDS_FILE).write_text(json.dumps(folds, indent=1) + "\n", encoding="utf-8")
    for split, names in folds[fold].items():
        (out / split).mkdir()
        for name in names:
            shutil.copyfile(files[name], out / split / name)


def _arrange_gap(files: Fetched, out: Path, fold: int) -> None:
    for name, path in files.items():
        shutil.copyfile(path, out / name)


def _arrange_narc(files: Fetched, out: Path, fold: int) -> None:
    """The publisher calls every mention's first word its head. CorefUD takes the tree's."""
    for name, path in files.items():
        place = out / path.parent.name / name
        place.parent.mkdir(exist_ok=True)
        place.write_bytes(re.sub(rb"(\([^()|\s]+)--1\b", rb"\1", path.read_bytes()))
        [document] = read_file(place, "conllu", findings=Findings())
        # Only chains that are not the file's own list are written anew, and so with their heads.
        document.node_chains = NodeChains([*document.whole_chains], document.chains)
        with place.open("w", encoding="utf-8", newline="") as stream:
            write([document], stream, "conllu", findings=Findings())


CORPORA = {
    "ontogum": Corpus(
        "OntoGUM: GUM 11.1.0 in the OntoNotes scheme, without its Reddit documents.\n"
        "Credit: Zeldes (2017); Zhu, Pradhan and Zeldes (2021). LICENSE.txt names the annotators.\n"
        "Licence: the annotations are CC BY 4.0. The texts have their own licences, given in\n"
        "LICENSE.txt. Essay, fiction, letter, podcast and whow texts are not for commercial use,\n"
        "and no licence is named for conversation, speech, textbook and vlog.",
        _arrange_ontogum,
    ),
    "litbank": Corpus(
        "LitBank: coreference in 100 works of fiction, split as in fold {fold} of its ten folds.\n"
        "Credit: Bamman, Lewke and Mansoor (2020).\n"
        "Licence: CC BY 4.0.",
        _arrange_litbank,
        folds=10,
    ),
    "gap": Corpus(
        "GAP: gendered ambiguous pronouns, each with two candidate names.\n"
        "Credit: Webster, Recasens, Axelrod and Baldridge (2018).\n"
        "Licence: Apache 2.0, given in LICENSE.",
        _arrange_gap,
        optional_files="gap-test.tsv",
    ),
    "narc": Corpus(
        "NARC: the Norwegian Anaphora Resolution Corpus, Bokmål, with Universal Dependencies.\n"
        "Credit: Mæhlum, Haug, Jørgensen and others (2022); Jørgensen and Kåsen (2024).\n"
        "Licence: CC0. The texts may not be republished on their own.\n"
        "Changes: heads come from the trees. Bridging and split antecedents are left out.",
        _arrange_narc,
    ),
    "passages": Corpus(passages.CREDIT, passages.arrange, ".*", checksums=passages.checksums),
}


def download(
    name: str, out: str | PathLike[str], base_url: str | None = None, *, fold: int = 0
) -> Path:
    """Fetch one of `CORPORA`, such as "ontogum", into the folder `out`, and return that.

    Files are asked for as `BASE_URL/OWNER/REPO/COMMIT/PATH`. Without `base_url`, that is
    `$COREFKIT_DATA_URL` or GitHub. They are kept in the user's cache, so a second try resumes.
    `fold` chooses which of LitBank's ten folds gives the splits.
    """
    if name not in CORPORA:
        raise CorefkitError(f"there is no corpus named {name!r}. Use {', '.join(CORPORA)}.")
    corpus, out = CORPORA[name], Path(out)
    if fold not in range(corpus.folds):
        choice = f"folds 0 to {corpus.folds - 1}" if corpus.folds > 1 else "no folds"
        raise CorefkitError(f"there is no fold {fold}: {name} has {choice}.")
    credit = corpus.credit.format(fold=fold)
    base_url = (base_url or os.environ.get("COREFKIT_DATA_URL") or _BASE_URL).rstrip("/")
    if not base_url.lower().startswith(("http://", "https://")):
        raise CorefkitError(f"the base address must start with http:// or https://: {base_url}")
    if out.exists() and not _is_ours_or_empty(out, corpus):
        problem = f"this exists, and is not an earlier download of {name}."
        raise InputError(out, None, f"{problem} Give --out a new or empty folder.")
    if downloads_forbidden():
        raise CorefkitError(f"COREFKIT_OFFLINE forbids downloads. Unset it to fetch {name}.")
    with TemporaryDirectory() as scratch:
        files = _fetch_all(name, base_url, _writable_cache() or Path(scratch))
        is_earlier = out.is_dir() and bool(contents(out))
        with nullcontext(Path(scratch, "new")) if is_earlier else atomic_folder(out) as draft:
            draft.mkdir(exist_ok=True)
            sources = corpus.arrange(files, draft, fold) or ""
            (draft / _CREDIT_FILE).write_text(f"{credit}\n{sources}", encoding="utf-8")
        if is_earlier:
            _complete(out, draft, credit.partition("\n")[0].encode())
    log.info("%s\nWrote %s", credit, out)
    return out


def _complete(out: Path, published: Path, title: bytes) -> None:
    """Add the files that an earlier download lacks. No file that it has is rewritten."""
    credit = out / _CREDIT_FILE
    earlier_title, line_end, rest = credit.read_bytes().partition(b"\n")
    is_another_fold = earlier_title.strip() != title and (published / FOLDS_FILE).exists()
    # A document may stand in another split, by the earlier fold or by the user's choice.
    in_splits = {path.name: path for split in SPLITS for path in out.glob(f"{split}/*")}
    edited = []
    for new in sorted(path for path in published.rglob("*") if path.is_file()):
        place = out / new.relative_to(published)
        old = place if place.exists() else in_splits.get(new.name)
        if old is None:
            with atomic_file(place) as draft:
                shutil.copyfile(new, draft)
        elif old != credit:
            is_edited = old.read_bytes() != new.read_bytes()
            if is_another_fold:
                place.parent.mkdir(exist_ok=True)
                old = old.rename(place)
            edited += [old] * is_edited
    if is_another_fold:
        with atomic_file(credit) as draft:
            draft.write_bytes(title + line_end + rest)
    if edited:
        warn(
            f"{edited[0]}: this differs from the published file, and is kept ({len(edited):,} in "
            "all). To get the published one, remove it and download again."
        )


def _is_ours_or_empty(out: Path, corpus: Corpus) -> bool:
    credit = out / _CREDIT_FILE
    if credit.is_file():
        return credit.read_bytes().startswith(corpus.credit.partition(":")[0].encode() + b":")
    return out.is_dir() and not contents(out)


def _writable_cache() -> Path | None:
    folder = cache_folder() / "downloads"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
        return folder
    return None


def _fetch_all(name: str, base_url: str, cache: Path) -> Fetched:
    store = pooch.create(cache, f"{base_url}/")
    corpus = CORPORA[name]
    if corpus.checksums:
        store.registry.update(corpus.checksums())
    else:
        store.load_registry(Path(__file__).parent / "checksums" / f"{name}.txt")
    first, *rest = store.registry
    log.info("Fetching %d files of %s from %s", len(store.registry), name, base_url)
    logger = pooch.get_logger()
    earlier_level = logger.level
    logger.setLevel(logging.WARNING)
    pool = ThreadPoolExecutor(8)
    try:
        # The first file gets no second try, so that a missing connection is reported at once.
        paths = [_fetch(store, first, corpus, tries=1)]
        fetching = pool.map(lambda file: _fetch(store, file, corpus), rest)
        paths += track(fetching, f"Fetching {name}", len(rest))
    finally:
        pool.shutdown(cancel_futures=True)
        logger.setLevel(earlier_level)
    fetched = {file: path for file, path in zip(store.registry, paths, strict=True) if path}
    if missing := [store.get_url(file) for file in store.registry if file not in fetched]:
        problem = f"{missing[0]}: the server does not have this file ({len(missing):,} in all)"
        if not fetched:
            raise CorefkitError(f"{problem}. Name another mirror with --base-url.")
        warn(f"{problem}, so the corpus is written without it.")
    return fetched if corpus.checksums else {_key(path): path for path in fetched.values()}


def _key(path: Path) -> str:
    return f"{path.parent.name}/{path.name}" if path.suffix == ".ids" else path.name


def _fetch(store: pooch.Pooch, file: str, corpus: Corpus, tries: int = 3) -> Path | None:
    url = store.get_url(file)
    try:
        # Pooch's own check for the folder is not safe between threads.
        (store.abspath / file).parent.mkdir(parents=True, exist_ok=True)
        return Path(store.fetch(file, downloader=pooch.HTTPDownloader(timeout=_TIMEOUTS)))
    except requests.RequestException as error:
        status = None if error.response is None else error.response.status_code
        if status in _GONE and re.fullmatch(corpus.optional_files, PurePosixPath(file).name):
            return None
        if tries > 1:
            time.sleep(1)
            return _fetch(store, file, corpus, tries - 1)
        cause = f"HTTP status {status}" if status else type(error).__name__
        raise CorefkitError(
            f"{url}: cannot be fetched ({cause}). Check the connection and try again, or name a "
            "mirror with --base-url. The corpus named `sample` needs no download."
        ) from error
    except ValueError as error:
        raise CorefkitError(
            f"{url}: the file's checksum is not that of the published file, so nothing was "
            "written. Try again, or name another mirror with --base-url."
        ) from error
    except OSError as error:
        problem = f"cannot be written ({error.strerror}). Free some space, or set COREFKIT_CACHE."
        raise InputError(store.abspath, None, problem) from error
