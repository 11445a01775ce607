"""The loop of `corefkit predict`: batches go to the workers, and their output out in order."""

import gzip
import hashlib
import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import TextIO

import joblib

from corefkit.document import Document
from corefkit.formats.reading import Findings
from corefkit.parallel import batches, parallel_map
from corefkit.progress import log, track
from corefkit.resolver.request import markup_of
from corefkit.resolver.streaming.checkpoint import resumable
from corefkit.resolver.streaming.inputs import Item
from corefkit.resolver.streaming.outputs import Job, Output
from corefkit.systems.store import settings_of
from corefkit.version import ANALYSIS_VERSION, __version__


@dataclass
class Tally:
    documents: int = 0
    skipped: int = 0
    findings: Findings = field(default_factory=Findings)

    def add(self, output: Output) -> None:
        self.documents += output.documents
        self.skipped += len(output.skipped)
        for message in output.skipped:
            log.warning("%s It is skipped.", message)
        for note in output.notes:
            self.findings.note(*note)


def to_stream(job: Job, items: Iterable[Item], stream: TextIO) -> Tally:
    tally = Tally()
    before, after = job.header_and_footer()
    stream.write(before.decode())
    outputs = parallel_map(job, batches(items))
    # A bar would run into output that is shown as it comes, on a terminal or through a pager.
    for output in _with_progress(outputs) if stream.seekable() and not stream.isatty() else outputs:
        stream.write(output.content.decode())
        stream.flush()
        tally.add(output)
    stream.write(after.decode())
    return tally


def to_file(job: Job, items: Iterable[Item], out: Path) -> Tally:
    """Like `to_stream`, but the batches that an earlier run finished are not done again."""
    tally, settings = Tally(), _settings_digest(job)
    before, after = job.header_and_footer()
    work = ((_digest(settings, batch), batch) for batch in batches(items))
    digests: deque[str] = deque()

    def remaining() -> Iterator[list[Item]]:
        for digest, batch in work:
            if (done := checkpoint.recall(digest)) is None:
                if tally.documents:
                    log.info("Resuming after the %d documents that are done", tally.documents)
                elif checkpoint.has_earlier_work:
                    log.info("Starting again: the stopped run had other input, settings or code")
                for digest_to_do, batch_to_do in chain([(digest, batch)], work):
                    digests.append(digest_to_do)
                    yield batch_to_do
                return
            tally.add(done)

    def write(digest: str, output: Output) -> None:
        if out.suffix.lower() == ".gz":  # Gzip files can be joined, so each batch is one.
            output = replace(output, content=gzip.compress(output.content, 6, mtime=0))
        checkpoint.add(digest, output)

    with resumable(out) as checkpoint:
        opening = hashlib.sha256(before).hexdigest()
        if checkpoint.recall(opening) is None:
            write(opening, Output(before))
        for output in _with_progress(parallel_map(job, remaining())):
            write(digests.popleft(), output)
            tally.add(output)
        write("end", Output(after))
    return tally


def _with_progress(outputs: Iterator[Output]) -> Iterator[Output]:
    """The outputs, with a progress report that counts their documents."""
    ticks = (tick for one in outputs for tick in [one, *[None] * (one.documents - 1)])
    return filter(None, track(ticks, "Resolving"))


def _settings_digest(job: Job) -> str:
    """Everything besides the input on which the output depends."""
    system, code = job.system, job.system.feature_code()
    return joblib.hash(
        [
            (__version__, ANALYSIS_VERSION, os.environ.get("COREFKIT_SPACY"), code),
            (system.name, settings_of(system), system.get_state()),
            # A run that stopped at a bad document may go on with --skip-bad.
            vars(job) | {"system": None, "skip_bad": None},
        ]
    )


def _digest(settings: str, batch: list[Item]) -> str:
    digest = hashlib.sha256(settings.encode())
    for item in batch:
        if isinstance(item, Document):
            # A file may move, or be named from another folder, between two runs.
            # Only what its name says of its markup counts.
            source = item.source and replace(item.source, path=markup_of(item.source.path))
            content = vars(item) | {"source": source}
            digest.update(ascii(content).encode())
        else:
            digest.update(ascii(item).encode())
    return digest.hexdigest()
