"""What the neural systems share: a device, checked settings and resumable training."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager

from corefkit.document import Document
from corefkit.errors import CorefkitError
from corefkit.neural.runtime import running_on
from corefkit.neural.training import resumable
from corefkit.systems.base import State, TrainedSystem
from corefkit.systems.store import settings_of
from corefkit.version import ANALYSIS_VERSION, __version__


class NeuralSystem(TrainedSystem):
    training_settings = TrainedSystem.training_settings | {"epochs", "hidden", "learning_rate"}
    encoder: str
    epochs: int
    learning_rate: float
    device: str

    def set_state(self, state: State) -> None:
        # Where a model was trained says nothing of where it is used.
        self.device = "auto"
        super().set_state(state)

    @contextmanager
    def _training(self, train: list[Document], dev: list[Document]) -> Iterator[None]:
        """A training with the same data and settings finds this one's checkpoints."""
        self._require_whole(epochs=1)
        self._require_positive("learning_rate")
        self.encoder = str(self.encoder)
        settings = settings_of(self) | {"device": None}
        run = [__version__, ANALYSIS_VERSION, self.name, settings, self.provenance(train, dev)]
        key = hashlib.sha256(json.dumps(run, default=str).encode()).hexdigest()[:16]
        with running_on(self.device), resumable(key):
            yield

    def _require_whole(self, **least: int) -> None:
        for name, low in least.items():
            if not isinstance(value := getattr(self, name), int) or value < low:
                raise CorefkitError(f"{name} must be a whole number from {low} up, not {value!r}.")

    def _require_positive(self, *names: str) -> None:
        for name in names:
            if not isinstance(value := getattr(self, name), (int, float)) or not value > 0:
                raise CorefkitError(f"{name} must be a number above 0, not {value!r}.")
