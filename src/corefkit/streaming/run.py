"""The loop of `corefkit predict`: batches go to the workers, and their output out in order."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import joblib

from corefkit.document import Document
from corefkit.features.registry import choose, source_digest
from corefkit.formats.findings import Findings
from corefkit.parallel import batches, parallel_map
from corefkit.progress import log, track
from corefkit.streaming.checkpoint import Checkpoint, resumable
from corefkit.streaming.inputs import Item
from corefkit.streaming.outputs import Job, Output
from corefkit.systems.base import TrainedSystem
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
            log.warning("%s It is passed over.", message)
        for note in output.notes:
            self.findings.note(*note)


def to_stream(job: Job, items: Iterable[Item], write: Callable[[bytes], object]) -> Tally:
    tally = Tally()
    before, after = job.surroundings()
    write(before)
    for output in parallel_map(job, batches(items)):
        write(output.content)
        tally.add(output)
    write(after)
    return tally


def to_file(job: Job, items: Iterable[Item], out: Path) -> Tally:
    """Like `to_stream`, but the batches that an earlier run finished are not done again."""
    tally, settings = Tally(), _settings_digest(job)
    before, after = job.surroundings()
    work = ((_digest(settings, batch), batch) for batch in batches(items))
    digests: deque[str] = deque()

    def remaining(checkpoint: Checkpoint) -> Iterator[list[Item]]:
        for digest, batch in work:
            if (done := checkpoint.recall(digest)) is None:
                if tally.documents:
                    log.info("Going on after the %d documents that are done", tally.documents)
                for digest_to_do, batch_to_do in chain([(digest, batch)], work):
                    digests.append(digest_to_do)
                    yield batch_to_do
                return
            tally.add(done)

    def written(checkpoint: Checkpoint) -> Iterator[int]:
        for output in parallel_map(job, remaining(checkpoint)):
            checkpoint.add(digests.popleft(), output)
            tally.add(output)
            yield from range(output.documents)

    with resumable(out) as checkpoint:
        opening = hashlib.sha256(before).hexdigest()
        if checkpoint.recall(opening) is None:
            checkpoint.add(opening, Output(before))
        deque(track(written(checkpoint), "Resolving"), maxlen=0)
        checkpoint.add("end", Output(after))
    return tally


def _settings_digest(job: Job) -> str:
    """Everything besides the input on which the output depends."""
    system = job.system
    code = source_digest(choose(system.features)) if isinstance(system, TrainedSystem) else ""
    return joblib.hash(
        [
            (__version__, ANALYSIS_VERSION, os.environ.get("COREFKIT_SPACY"), code),
            (system.name, settings_of(system), system.get_state()),
            vars(job) | {"system": None},
        ]
    )


def _digest(settings: str, batch: list[Item]) -> str:
    digest = hashlib.sha256(settings.encode())
    for item in batch:
        if isinstance(item, Document) and item.source:
            # A file may move, or be named from another folder, between two runs.
            content = vars(item) | {"source": replace(item.source, path="")}
            digest.update(ascii(content).encode())
        else:
            digest.update(ascii(item).encode())
    return digest.hexdigest()
