"""The user's cache, and writing that either finishes or leaves the earlier file whole."""

import os
import re
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from corefkit.errors import InputError

_DRAFT, _COMMITTED = ".corefkit-draft-", ".corefkit-new"
_DESCRIPTOR = re.compile(r"/(?:dev|proc/[0-9]+)/fd/([0-9]+)")
_MOST_LINKS = 40  # As in Linux, so that a circle of links ends.


def cache_folder() -> Path:
    """Where parses and the spaCy pipeline are kept. It may not exist, or not be writable."""
    return Path(os.environ.get("COREFKIT_CACHE") or platformdirs.user_cache_dir("corefkit"))


def downloads_forbidden() -> bool:
    return os.environ.get("COREFKIT_OFFLINE", "") not in ("", "0")


def is_standard_input(path: Path) -> bool:
    """Whether the shell has redirected standard input from this file."""
    try:
        return os.path.samestat(os.fstat(sys.stdin.fileno()), path.stat())
    except (AttributeError, OSError, ValueError):  # Standard input is closed, or is no real file.
        return False


def descriptor_of(path: Path) -> int | None:
    """The open descriptor that a path such as /dev/stdout or /dev/fd/3, or a link to one, names."""
    for _ in range(_MOST_LINKS):
        if found := _DESCRIPTOR.fullmatch(str(path.parent.resolve() / path.name)):
            return int(found[1])
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def atomic_file(target: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `target` only if the block succeeds."""
    if (descriptor := descriptor_of(target)) is not None and target.is_file():
        # The shell opened this file, perhaps to append. To open it again would empty it.
        with _draft(Path(tempfile.gettempdir()), target) as draft:
            draft.touch(mode=0o600)
            yield draft
            with draft.open("rb") as written, open(descriptor, "wb", closefd=False) as stream:
                shutil.copyfileobj(written, stream)
        return
    if target.exists() and not target.is_file() and not target.is_dir():
        yield target  # A device or a pipe must not be replaced.
        return
    final = target.resolve()
    with _draft(final.parent, target) as draft:
        if final.is_dir():
            raise InputError(target, None, "this is a folder. Name a file to write.")
        yield draft
        _flush(draft)
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)


@contextmanager
def atomic_folder(target: Path) -> Iterator[Path]:
    """Yield an empty folder to fill, whose files become those of `target` if the block succeeds.

    A folder that exists stays in place, since it may be a mounted volume or a shell's working
    directory. The draft is made inside it and committed by one rename. From then until its files
    have replaced the old ones, `current_folder` leads readers to the draft, so a kill at any moment
    leaves them the old files or the new ones.
    """
    if not target.is_dir():
        with _draft(target.resolve().parent, target) as draft:
            draft.mkdir()
            yield draft
            _flush(*draft.rglob("*"))
            draft.rename(target.resolve())
        return
    with _draft(target, target) as draft:
        _install(target)  # An earlier run may have been killed after it committed.
        draft.mkdir()
        yield draft
        _flush(*draft.rglob("*"))
        draft.rename(target / _COMMITTED)
    _install(target)


def current_folder(folder: str | os.PathLike[str]) -> Path:
    """Where to read what `atomic_folder` last wrote: `folder`, unless that write was cut short."""
    committed = Path(folder, _COMMITTED)
    return committed if committed.is_dir() else Path(folder)


def contents(folder: str | os.PathLike[str]) -> list[Path]:
    """What `atomic_folder` would replace. Hidden files and a volume's `lost+found` are kept."""
    return _visible(current_folder(folder))


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.name != "lost+found")


def _install(folder: Path) -> None:
    """Put the committed files in place, if there are any, and clear away abandoned drafts."""
    if (committed := folder / _COMMITTED).is_dir():
        _mirror(committed, folder)
        committed.rename(folder / _draft_name(committed))
    for draft in folder.glob(f"{_DRAFT}*"):
        # Once it is renamed, a run that is still filling it can no longer commit a part of it.
        if draft.is_dir():
            shutil.rmtree(draft.rename(folder / _draft_name(folder)), ignore_errors=True)


def _mirror(source: Path, folder: Path) -> None:
    """Give `folder` the files of `source`, which stays whole, so that this can be repeated."""
    for old in _visible(folder):
        if old.is_symlink() or not old.is_dir():
            old.unlink()
        elif not (source / old.name).is_dir():
            shutil.rmtree(old)
    for new in source.iterdir():
        place = folder / new.name
        if new.is_dir():
            place.mkdir(exist_ok=True)
            _mirror(new, place)
            continue
        place.unlink(missing_ok=True)
        try:
            place.hardlink_to(new)
        except OSError:  # Some file systems have no hard links.
            shutil.copy(new, place)
            _flush(place)


def _flush(*paths: Path) -> None:
    for path in filter(Path.is_file, paths):
        with path.open("rb+") as written:
            os.fsync(written.fileno())


def cannot_write(target: Path, error: OSError) -> InputError:
    return InputError(
        target,
        None,
        f"cannot be written ({error.strerror or error}). Anything that was there is unchanged. "
        "Free some space or choose another place.",
    )


def _draft_name(target: Path) -> str:
    """A hidden name that ends as the target's does, since writers go by the suffix."""
    return f"{_DRAFT}{secrets.token_hex(4)}.{target.name[-100:]}"


@contextmanager
def _draft(folder: Path, target: Path) -> Iterator[Path]:
    """A new path in `folder`, which is removed afterwards. A fault is blamed on `target`."""
    draft = folder / _draft_name(target)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield draft
    except BrokenPipeError:
        raise
    except OSError as error:
        raise cannot_write(target, error) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()
