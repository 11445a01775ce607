"""What all networks share, and their one training loop, which stops early and can be resumed."""

import hashlib
import json
import math
import random
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch.nn import functional

from corefkit.document import Document
from corefkit.errors import CorefkitError, InputError, warn
from corefkit.files import atomic_file, cache_folder
from corefkit.neural.runtime import device_of, seeded
from corefkit.progress import log, track
from corefkit.systems.base import TrainedSystem
from corefkit.systems.store import settings_of
from corefkit.version import ANALYSIS_VERSION, __version__

Tensors = dict[str, torch.Tensor]

TRAINING_SETTINGS = frozenset(["epochs", "hidden", "learning_rate"])

_WARM_UP_SHARE = 0.05
_WORK_A_CHECKPOINT = 10


class Network(torch.nn.Module, ABC):
    """What `train` asks of a network."""

    @abstractmethod
    def loss(self, example: Any, epoch: int) -> torch.Tensor: ...

    def parameter_groups(self) -> list[dict[str, Any]]:
        """As an optimizer takes them. A group may have a learning rate of its own."""
        return [{"params": list(self.parameters())}]

    def weights(self) -> Tensors:
        return {name: one.to("cpu", copy=True) for name, one in self.state_dict().items()}

    def to_bytes(self) -> bytes:
        """Weights that lose nothing by it are stored in half precision."""
        weights = self.weights()
        halves = {name: one.half() for name, one in weights.items() if one.is_floating_point()}
        exact = all(torch.equal(half.float(), weights[name]) for name, half in halves.items())
        return save(weights | halves if exact else weights)

    def take_bytes(self, content: bytes) -> None:
        try:
            self.load_state_dict(load(content))
        except (RuntimeError, SafetensorError) as error:
            raise CorefkitError(
                "the stored weights do not fit this network. Train the model again."
            ) from error


class Scaler(torch.nn.Module):
    """Standardises its inputs. A few of an encoder's dimensions are a hundred times the others."""

    mean: torch.Tensor
    scale: torch.Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def fit(self, sample: torch.Tensor, least_deviation: float) -> None:
        deviation = sample.std(0, correction=0) + least_deviation
        self.mean, self.scale = sample.mean(0), 1 / deviation

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return (values - self.mean) * self.scale

    def _load_from_state_dict(self, weights: Tensors, prefix: str, *others: Any) -> None:
        if f"{prefix}deviation" in weights:  # Span rankers of format 2 stored the inverse.
            weights[f"{prefix}scale"] = 1 / weights.pop(f"{prefix}deviation").float()
        super()._load_from_state_dict(weights, prefix, *others)


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    seed: int = 0
    patience: int = 3
    """Training stops after this many epochs that do not beat the best on dev."""
    warm_up: int = 0
    """The first epochs, which are not validated."""
    checkpoints: Path | None = None
    """A folder from `resumable`."""


@dataclass
class _Progress:
    epoch: int = 0
    best_epoch: int = 0
    best_score: float = -math.inf
    best: Tensors = field(default_factory=dict)

    def is_over(self, schedule: Schedule) -> bool:
        given_up = max(self.best_epoch, schedule.warm_up) + schedule.patience
        return self.epoch >= min(schedule.epochs, given_up)


def run_key(system: TrainedSystem, train: list[Document], dev: list[Document]) -> str:
    """The same for any training with the same data and settings, which may resume this one."""
    settings = settings_of(system) | {"device": None}
    run = [__version__, ANALYSIS_VERSION, system.name, settings, system.provenance(train, dev)]
    return hashlib.sha256(json.dumps(run, default=str).encode()).hexdigest()[:16]


@contextmanager
def resumable(key: str) -> Iterator[Path]:
    """A folder for checkpoints, which is kept until the block has succeeded."""
    yield (folder := cache_folder() / "checkpoints" / key)
    shutil.rmtree(folder, ignore_errors=True)


def train(
    network: Network,
    examples: Sequence[Any],
    validate: Callable[[], float],
    schedule: Schedule,
    name: str,
    measure: str,
) -> None:
    """One step an example, on the network's device. It keeps the weights that validate best."""
    optimizer = torch.optim.AdamW(
        network.parameter_groups(), schedule.learning_rate, weight_decay=0.05, fused=True
    )
    peaks, steps = [one["lr"] for one in optimizer.param_groups], schedule.epochs * len(examples)
    folder = schedule.checkpoints
    checkpoint = folder and folder / f"{'-'.join(name.lower().split())}.safetensors"
    done = _resume(checkpoint, network, optimizer)
    if done.epoch:
        log.info("%s: going on after epoch %d", name, done.epoch)
    next_checkpoint = -math.inf
    while not done.is_over(schedule):
        label, started = f"{name}, epoch {done.epoch + 1} of {schedule.epochs}", time.monotonic()
        # Each epoch has a seed of its own, so a run that was resumed ends as if it never stopped.
        chance, total = random.Random(f"{schedule.seed} {done.epoch}"), 0.0
        order = chance.sample(range(len(examples)), len(examples))
        network.train()
        with seeded(chance.getrandbits(32), device_of(network)):
            for step, at in enumerate(track(order, label), done.epoch * len(examples)):
                for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                    group["lr"] = peak * min(
                        (step + 1) / (_WARM_UP_SHARE * steps), 1 - step / steps
                    )
                total += _step(network, optimizer, examples[at], done.epoch)
        network.eval()
        done.epoch += 1
        verdict = "not validated"
        if done.epoch > schedule.warm_up:
            with torch.no_grad():
                score = validate()
            verdict = f"dev {measure} {score:.4g}" if measure else verdict
            if score >= done.best_score:
                done.best_epoch, done.best_score, done.best = done.epoch, score, network.weights()
        # On a small corpus, writing a large network would take longer than its epoch.
        if (now := time.monotonic()) >= next_checkpoint or done.is_over(schedule):
            _keep(checkpoint, network, optimizer, done)
            next_checkpoint = now + _WORK_A_CHECKPOINT * (time.monotonic() - now)
        loss, seconds = total / max(len(examples), 1), time.monotonic() - started
        log.info("%s: loss %.3g, %s, %.0f s", label, loss, verdict, seconds)
    network.eval().load_state_dict(done.best)
    network.zero_grad()


def _step(network: Network, optimizer: Any, example: Any, epoch: int) -> float:
    optimizer.zero_grad()
    loss = network.loss(example, epoch)
    if not math.isfinite(value := loss.item()):
        raise CorefkitError("Training has diverged. Lower the rate, with --set learning_rate=N.")
    loss.backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    optimizer.step()
    return value


def _keep(checkpoint: Path | None, network: Network, optimizer: Any, done: _Progress) -> None:
    if checkpoint is None:
        return
    numbers = [done.epoch, done.best_epoch, done.best_score]
    parts = {"now": network.weights(), "best": done.best, **optimizer.state_dict()["state"]}
    parts["progress"] = {"numbers": torch.tensor(numbers, dtype=torch.float64)}
    flat = {f"{part}/{name}": one for part, named in parts.items() for name, one in named.items()}
    try:
        with atomic_file(checkpoint) as draft:
            draft.write_bytes(save(flat))
    except InputError:
        warn(
            f"{cache_folder()}: checkpoints cannot be written, so this training cannot be resumed. "
            "Set COREFKIT_CACHE to a folder that can be written."
        )


def _resume(checkpoint: Path | None, network: Network, optimizer: Any) -> _Progress:
    if checkpoint is None or not checkpoint.is_file():
        return _Progress()
    parts: dict[str, Tensors] = {}
    try:
        for key, tensor in load(checkpoint.read_bytes()).items():
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = tensor.clone()
        epoch, best_epoch, best_score = parts["progress"]["numbers"].tolist()
        network.load_state_dict(parts["now"])
    except (OSError, KeyError, RuntimeError, SafetensorError):
        warn(f"{checkpoint}: this checkpoint is damaged, so its training starts again.")
        return _Progress()
    moments = {int(part): named for part, named in parts.items() if part.isdigit()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    return _Progress(int(epoch), int(best_epoch), best_score, parts.get("best", {}))


def marginal_loss(scores: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Minus the log-probability of all of each row's right options together, summed.

    "None of them" scores 0, and is right in a row where nothing else is.
    """
    scores = functional.pad(scores, (1, 0))
    labels = torch.cat([~labels.any(dim=1, keepdim=True), labels], dim=1)
    return (scores.logsumexp(1) - scores.masked_fill(~labels, -torch.inf).logsumexp(1)).sum()
