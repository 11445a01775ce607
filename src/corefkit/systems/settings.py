"""What each setting may be. A name means the same in every system, so one table checks them all."""

from collections.abc import Callable, Collection, Mapping
from math import inf
from numbers import Integral, Real
from typing import Any, NamedTuple

from corefkit.english.detect import SCHEMES
from corefkit.errors import CorefkitError
from corefkit.features.sampling import SAMPLINGS
from corefkit.linking.resolution import LINKINGS
from corefkit.syntax.analysis import SYNTAX_SOURCES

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
    "scheme": or_none(one_of(SCHEMES)),
    "seed": whole_number(0),
    "threshold": or_none(PROBABILITY),
    # The systems of rules.
    "predicates": SWITCH,
    "radius": POSITIVE,
    # The mention-pair systems.
    "sampling": one_of(SAMPLINGS),
    "linking": one_of(LINKINGS),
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


def check_settings(settings: Mapping[str, Any]) -> None:
    for name, value in settings.items():
        if name in CHECKS and not CHECKS[name].accepts(value):
            raise CorefkitError(f"{name} must be {CHECKS[name].wanted}, not {value!r}.")
