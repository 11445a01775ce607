"""Writing a file or a tree so that the work survives a kill, and the same command resumes it.

A hidden folder beside the target holds the output so far and a journal with one line per batch:
a digest of the batch's input and the settings, and the size and checksum of its output. Nothing is
trusted that these do not confirm, so a changed input, another model or a torn write is redone.
"""

import gzip
import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from corefkit.document import Document
from corefkit.errors import InputError
from corefkit.files import atomic_file, cannot_write
from corefkit.parallel import batches, parallel_map
from corefkit.progress import log
from corefkit.resolver.streaming.inputs import Item, markup_of
from corefkit.resolver.streaming.outputs import Job, Output, Start, Tally, with_progress
from corefkit.systems.store import settings_of
from corefkit.version import ANALYSIS_VERSION, __version__


def write_file(job: Job, items: Iterable[Item], out: Path, tally: Tally) -> None:
    with _work_folder(out) as folder:
        _fill(folder, job, items, tally, compress=out.suffix.lower() == ".gz")
        with atomic_file(out) as draft:
            (folder / "output").replace(draft)


def write_tree(job: Job, items: Iterable[Item], out: Path, tally: Tally) -> None:
    """Write each input's part of the output under its name in `out`, or as `out` if it has none."""
    with _work_folder(out) as folder:
        starts = _fill(folder, job, items, tally, compress=False)
        with (folder / "output").open("rb") as whole:
            ends = [*starts, (whole.seek(0, os.SEEK_END), "", False)]
            for (start, name, is_array), (end, following, _) in pairwise(ends):
                if name is None or following is None:  # The file's one text was skipped.
                    continue
                whole.seek(start)
                content = whole.read(end - start)
                # Only now is it known which records were skipped, and so where commas belong.
                if is_array:
                    content = b"[" + b",\n ".join(content.splitlines()) + b"]\n"
                opener = gzip.open if (out / name).suffix.lower() == ".gz" else open
                with atomic_file(out / name) as draft, opener(draft, "wb") as file:
                    file.write(content)


@contextmanager
def _work_folder(target: Path) -> Iterator[Path]:
    """If the block fails, the batches that it finished are kept."""
    final = target.resolve()
    folder = final.with_name(f".{final.name[-100:]}.partial")
    lock_remains = False
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock", timeout=0):
            (journal := folder / "journal").touch()
            (folder / "output").touch()
            try:
                yield folder
                journal.write_bytes(b"")
            finally:
                if journal.stat().st_size:
                    log.warning(
                        "The work so far is kept in %s. Run the command again to resume.", folder
                    )
                else:
                    shutil.rmtree(folder, ignore_errors=True)
                    lock_remains = folder.exists()
    except Timeout as error:
        problem = "another command is writing this file. Wait for it, or choose another name."
        raise InputError(target, None, problem) from error
    except OSError as error:
        raise cannot_write(target, error) from error
    finally:
        if lock_remains:  # Windows removes no open file, and so none that another command locks.
            with suppress(OSError):
                (folder / "lock").unlink(missing_ok=True)
                folder.rmdir()


def _fill(
    folder: Path, job: Job, items: Iterable[Item], tally: Tally, compress: bool
) -> list[Start]:
    """Complete the folder's output, and say where in it each input file's part starts."""
    settings, starts = _settings_digest(job), []
    work = ((_digest(settings, batch), batch) for batch in batches(items))
    with (folder / "output").open("rb+") as content, (folder / "journal").open("rb+") as journal:
        for output in _Checkpoint(content, journal).outputs(job, work, compress):
            offset = content.tell() - len(output.content)
            starts += [(offset + at, name, is_array) for at, name, is_array in output.starts]
            tally.add(output)
        if compress and not content.tell():
            content.write(gzip.compress(b"", mtime=0))
        content.truncate()  # The stopped run's input may have been longer.
    return starts


@dataclass
class _Checkpoint:
    content: BinaryIO
    journal: BinaryIO

    def outputs(
        self, job: Job, work: Iterator[tuple[str, list[Item]]], compress: bool
    ) -> Iterator[Output]:
        """Those that an earlier run finished, and then the rest, each once it is stored."""
        documents = 0
        for digest, batch in work:
            if (output := self._recall(digest)) is None:
                work = chain([(digest, batch)], work)
                break
            documents += output.documents
            yield output
        if documents:
            log.info("Resuming after the %d documents that are done", documents)
        elif os.fstat(self.journal.fileno()).st_size:
            log.info("Starting again: the stopped run had other input, settings or code")
        for output in with_progress(parallel_map(partial(_run, job, compress), work)):
            self._add(output)
            yield output

    def _recall(self, digest: str) -> Output | None:
        positions = self.content.tell(), self.journal.tell()
        with suppress(ValueError, TypeError):
            line = self.journal.readline()
            size, checksum, record = json.loads(line)
            output = Output(self.content.read(size), **record)
            is_whole = line.endswith(b"\n") and zlib.crc32(output.content) == checksum
            if is_whole and output.digest == digest:
                return output
        self.content.seek(positions[0])
        self.journal.seek(positions[1])
        return None

    def _add(self, output: Output) -> None:
        record = {key: value for key, value in vars(output).items() if key != "content"}
        line = json.dumps([len(output.content), zlib.crc32(output.content), record]) + "\n"
        for file, data in ((self.content, output.content), (self.journal, line.encode())):
            file.write(data)
            file.truncate()
            file.flush()


def _run(job: Job, compress: bool, work: tuple[str, list[Item]]) -> Output:
    digest, batch = work
    output = job(batch)
    # Gzip files can be joined, so each worker compresses its own batch.
    content = gzip.compress(output.content, 6, mtime=0) if compress else output.content
    return replace(output, content=content, digest=digest)


def _settings_digest(job: Job) -> str:
    """Everything besides the input on which the output depends."""
    import joblib

    system, code = job.resolver.system, job.resolver.system.feature_code()
    return joblib.hash(
        [
            (__version__, ANALYSIS_VERSION, os.environ.get("COREFKIT_SPACY"), code),
            (system.name, settings_of(system), system.get_state()),
            # A run that stopped at a bad document may go on with --skip-bad.
            vars(job) | {"resolver": None, "skip_bad": None},
        ]
    )


def _digest(settings: str, batch: list[Item]) -> str:
    digest = hashlib.sha256(settings.encode())
    for item in batch:
        if isinstance(item, Document):
            # A file may move, or be named from another folder, between two runs.
            # Only what its name says of its markup counts.
            source = item.source and replace(item.source, path=markup_of(item.source.path))
            row = getattr(source and source.rows, "row", None)  # A table's row is written as it is.
            content = vars(item) | {"source": source, "row": row}
            digest.update(ascii(content).encode())
        else:
            digest.update(ascii(item).encode())
    return digest.hexdigest()
