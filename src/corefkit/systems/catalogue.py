"""The systems by name, and what their settings may be.

A system's module is imported only when it is asked for. A setting's name means the same in every
system, so one table checks them all.
"""

from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from importlib.util import find_spec
from math import inf
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

from corefkit.errors import CorefkitError, warn
from corefkit.features.pairs import SAMPLINGS
from corefkit.linking.resolution import LINKINGS
from corefkit.mentions.language import language_for
from corefkit.syntax.analysis import SYNTAX_SOURCES
from corefkit.syntax.pipeline import UNPARSED

if TYPE_CHECKING:
    from corefkit.systems.base import System

NEURAL = {
    "hybrid": "corefkit.neural.hybrid.system:Hybrid",
    "tuned": "corefkit.neural.words.system:Tuned",
    "word-ranker": "corefkit.neural.words.multilingual:Multilingual",
    "clark-manning": "corefkit.neural.hybrid.system:ClarkManning",
    "e2e": "corefkit.neural.spans.system:EndToEnd",
    "c2f": "corefkit.neural.spans.system:CoarseToFine",
    "bert": "corefkit.neural.spans.system:Bert",
}
TRAINED = {
    "soon": "corefkit.systems.soon:Soon",
    "soon-plus": "corefkit.systems.soon:SoonPlus",
    "ng-cardie": "corefkit.systems.soon:NgCardie",
    "ranker": "corefkit.systems.ranking.system:Ranker",
    "entity": "corefkit.systems.ranking.system:EntityRanker",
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
    if name in NEURAL and not known[name].startswith("corefkit.neural.words."):
        require_neural_extra(f"This model's system, {name},")
    module, _, attribute = known[name].partition(":")
    return getattr(import_module(module), attribute)


def require_neural_extra(what: str) -> None:
    if not all(map(find_spec, ("torch", "transformers"))):
        raise CorefkitError(
            f"{what} needs the neural extra. In corefkit's folder, run "
            "`make setup-neural` or `pip install '.[neural]'`; from a git URL, `pip install "
            "'corefkit[neural] @ git+URL'`. On Linux with no GPU, first get PyTorch's CPU build, "
            "which spares gigabytes: `pip install torch --index-url "
            "https://download.pytorch.org/whl/cpu`."
        )


def make_system(name: str, **settings: Any) -> "System":
    """A new system by name. Settings that are None keep their defaults."""
    return configure(system_class(name)(), **settings)


def configure(system: "System", **settings: Any) -> "System":
    """Change a system's settings, refusing those that it does not have."""
    given = {key: value for key, value in settings.items() if value is not None}
    known = system.get_params(deep=False)
    if system.language == UNPARSED:  # It takes any language, and need not be told which.
        given.pop("language", None)
    if "language" not in known and given.pop("language", system.language) != system.language:
        raise CorefkitError(
            f"The {system.name} system has rules for English only. In another language, train "
            "soon, ng-cardie, soon-plus or word-ranker."
        )
    for key in given.keys() - known.keys():
        raise CorefkitError(
            f"The {system.name} system has no setting {key}. It has {', '.join(known)}."
        )
    if hasattr(system, "provenance_"):
        for key in sorted(given.keys() & system.training_settings):
            if (value := given.pop(key)) != known[key]:
                warn(f"{key}={value} is ignored: only training reads it. Train with it instead.")
        for key, annotated in (("gold_mentions", True), ("syntax", "file")):
            if known[key] == annotated != given.get(key, annotated):
                warn(
                    f"The model was trained with {key}={annotated} and is run without, so it may "
                    "do much worse than one that was trained without."
                )
    system.set_params(**given).check_settings()
    return system


_LARGEST = 2**31 - 1
"""LightGBM and scikit-learn take no larger seed or count."""


class Check(NamedTuple):
    wanted: str
    accepts: Callable[[Any], bool]


def _is_number(value: Any, kind: type = Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def whole_number(least: int) -> Check:
    return Check(
        f"a whole number from {least} to {_LARGEST:,}",
        lambda value: _is_number(value, Integral) and least <= value <= _LARGEST,
    )


def one_of(choices: Collection[str]) -> Check:
    *others, last = choices
    return Check(f"{', '.join(others)} or {last}", lambda value: value in tuple(choices))


def or_none(check: Check) -> Check:
    return Check(check.wanted, lambda value: value is None or check.accepts(value))


PROBABILITY = Check("a number from 0 to 1", lambda value: _is_number(value) and 0 <= value <= 1)
POSITIVE = Check("a number above 0", lambda value: _is_number(value) and 0 < value < inf)
SWITCH = Check("true or false", lambda value: value in (True, False))

CHECKS: dict[str, Check] = {
    "gold_mentions": SWITCH,
    "syntax": one_of(SYNTAX_SOURCES),
    "seed": whole_number(0),
    "threshold": or_none(PROBABILITY),
    # The systems of rules.
    "predicates": SWITCH,
    "radius": POSITIVE,
    # The mention-pair systems.
    "sampling": one_of(SAMPLINGS),
    "linking": or_none(one_of(LINKINGS)),
    "by_kind": SWITCH,
    "window": whole_number(1),
    # The ranking systems.
    "rounds": whole_number(1),
    "linker": one_of(["entity", "best-first"]),
    # The neural systems.
    "depth": Check(
        "a share above 0 and up to 1", lambda value: _is_number(value) and 0 < value <= 1
    ),
    "window_overlap": Check("from 0 to 0.5", lambda value: _is_number(value) and 0 <= value <= 0.5),
    "precision": one_of(["auto", "float32", "bfloat16", "int8"]),
    "epochs": whole_number(1),
    "folds": whole_number(1),
    "adapted": whole_number(1),
    "rank": whole_number(1),
    "hidden": whole_number(2),
    "learning_rate": POSITIVE,
    "encoder_rate": POSITIVE,
    "widest": whole_number(1),
    "spans_a_word": POSITIVE,
    "antecedents": whole_number(1),
    "coarse": SWITCH,
    "refinements": whole_number(0),
    "segment": whole_number(2),
    "overlap": SWITCH,
    "sentences": one_of(["punctuation", "parser"]),
    "cues": SWITCH,
    "whole_sentences": SWITCH,
    "speaker_names": SWITCH,
    "standardise": SWITCH,
    "frozen": Check("a share from 0 to 1", PROBABILITY.accepts),
    "passage": whole_number(2),
    "warm_up": whole_number(0),
}


def check_settings(settings: Mapping[str, Any], language: str = "en") -> None:
    checks = CHECKS | {"scheme": or_none(one_of(language_for(language).schemes))}
    for name, value in settings.items():
        if name in checks and not checks[name].accepts(value):
            raise CorefkitError(f"{name} must be {checks[name].wanted}, not {value!r}.")
