"""The systems by name. Their modules are imported only when they are asked for."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from corefkit.errors import CorefkitError, warn

if TYPE_CHECKING:
    from corefkit.systems.base import System

NEURAL = {
    "hybrid": "corefkit.neural.hybrid.recipes:Hybrid",
    "clark-manning": "corefkit.neural.hybrid.recipes:ClarkManning",
    "e2e": "corefkit.neural.spans.system:EndToEnd",
    "c2f": "corefkit.neural.spans.system:CoarseToFine",
    "bert": "corefkit.neural.spans.system:Bert",
}
TRAINED = {
    "soon": "corefkit.systems.soon:Soon",
    "soon-plus": "corefkit.systems.soon:SoonPlus",
    "ng-cardie": "corefkit.systems.soon:NgCardie",
    "ranker": "corefkit.systems.ranking.recipes:Ranker",
    "entity": "corefkit.systems.ranking.recipes:EntityRanker",
    **NEURAL,
}
UNTRAINED = {
    "hobbs": "corefkit.systems.classical.hobbs:Hobbs",
    "sieve": "corefkit.systems.classical.sieve:Sieve",
    "centering": "corefkit.systems.classical.centering:Centering",
    "cogniac": "corefkit.systems.classical.cogniac:Cogniac",
    "clustering": "corefkit.systems.classical.clustering:Clustering",
}


def system_class(name: str) -> "type[System]":
    known = TRAINED | UNTRAINED
    if name not in known:
        raise CorefkitError(f"There is no system named {name}. Choose from {', '.join(known)}.")
    if name in NEURAL and not all(map(find_spec, ("torch", "transformers", "safetensors"))):
        raise CorefkitError(
            f"This model's system, {name}, needs the neural extra. In corefkit's folder, run "
            "`make setup-neural` or `pip install '.[neural]'`; from a git URL, `pip install "
            "'corefkit[neural] @ git+URL'`. On Linux with no GPU, first get PyTorch's CPU build, "
            "which spares gigabytes: `pip install torch --index-url "
            "https://download.pytorch.org/whl/cpu`."
        )
    module, _, attribute = known[name].partition(":")
    return getattr(import_module(module), attribute)


def make_system(name: str, **settings: Any) -> "System":
    """A new system by name. Settings that are None keep their defaults."""
    return configure(system_class(name)(), **settings)


def configure(system: "System", **settings: Any) -> "System":
    """Change a system's settings, refusing those that it does not have."""
    given = {key: value for key, value in settings.items() if value is not None}
    known = system.get_params(deep=False)
    for key in given.keys() - known.keys():
        raise CorefkitError(
            f"The {system.name} system has no setting {key}. It has {', '.join(known)}."
        )
    if hasattr(system, "provenance_"):
        for key in sorted(given.keys() & system.training_settings):
            if (value := given.pop(key)) != known[key]:
                warn(f"{key}={value} is ignored: only training reads it. Train with it instead.")
    system.set_params(**given).check_settings()
    return system
