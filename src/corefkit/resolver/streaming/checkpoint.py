"""A partly written output file, which survives a kill so that the same command can resume it.

A hidden folder beside the target holds the output so far and a journal with one line per batch:
a digest of the batch's input and the settings, and the size and checksum of its output. Nothing is
trusted that these do not confirm, so a changed input, another model or a torn write is redone.
"""

import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from corefkit.errors import InputError
from corefkit.files import cannot_write
from corefkit.progress import log
from corefkit.resolver.streaming.outputs import Output

_READ_AND_WRITE = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)


class Checkpoint:
    def __init__(self, folder: Path, content: BinaryIO, journal: BinaryIO) -> None:
        self._folder, self._content, self._journal = folder, content, journal
        self.documents = 0
        self.has_earlier_work = os.fstat(journal.fileno()).st_size > 0

    def recall(self, digest: str) -> Output | None:
        """The record of the next batch, if an earlier run finished it. Call until it gives None."""
        positions = self._content.tell(), self._journal.tell()
        with suppress(ValueError, TypeError):
            line = self._journal.readline()
            known, size, checksum, *record = json.loads(line)
            output = Output(self._content.read(size), *record)
            if known == digest and line.endswith(b"\n") and zlib.crc32(output.content) == checksum:
                self.documents += output.documents
                return output
        self._content.seek(positions[0])
        self._journal.seek(positions[1])
        return None

    def add(self, digest: str, output: Output) -> None:
        record = [digest, len(output.content), zlib.crc32(output.content), output.documents]
        line = json.dumps([*record, output.skipped, output.notes, output.starts]) + "\n"
        for file, data in ((self._content, output.content), (self._journal, line.encode())):
            file.write(data)
            file.truncate()
            file.flush()
        self.documents += output.documents

    def close(self) -> Path:
        """Finish writing, and give the file that holds the output."""
        self._content.close()
        return self._folder / "output"


@contextmanager
def resumable(target: Path) -> Iterator[Checkpoint]:
    """If the block fails, the batches that it finished are kept."""
    final = target.resolve()
    folder = final.with_name(f".{final.name[-100:]}.partial")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock", timeout=0), _kept_on_failure(folder) as checkpoint:
            yield checkpoint
    except Timeout as error:
        problem = "another command is writing this file. Wait for it, or choose another name."
        raise InputError(target, None, problem) from error
    except OSError as error:
        raise cannot_write(target, error) from error


@contextmanager
def _kept_on_failure(folder: Path) -> Iterator[Checkpoint]:
    checkpoint, failed = None, True
    try:
        with ExitStack() as opened:
            files = (
                os.open(folder / name, _READ_AND_WRITE, 0o666) for name in ("output", "journal")
            )
            checkpoint = Checkpoint(
                folder, *(opened.enter_context(os.fdopen(at, "rb+")) for at in files)
            )
            yield checkpoint
        failed = False
    finally:
        if failed and checkpoint and (checkpoint.documents or checkpoint.has_earlier_work):
            log.warning("The work so far is kept in %s. Run the command again to resume.", folder)
        else:
            shutil.rmtree(folder, ignore_errors=True)
