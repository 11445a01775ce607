"""scikit-learn's estimator protocol. Its own base class takes as long to import as spaCy does."""

from collections.abc import Callable
from functools import cache
from inspect import Parameter, signature
from typing import Any, Self


class Estimator:
    """Its settings are its constructor's arguments, each kept in an attribute of that name."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings. `deep` adds those of a setting that is an estimator, as `outer__inner`."""
        settings = {name: getattr(self, name) for name in _defaults(type(self))}
        for name, value in list(settings.items()) if deep else ():
            if hasattr(value, "get_params") and not isinstance(value, type):
                settings |= {f"{name}__{key}": one for key, one in value.get_params().items()}
        return settings

    def set_params(self, **settings: Any) -> Self:
        if not settings.keys() <= _defaults(type(self)).keys():
            from sklearn.base import BaseEstimator

            # It knows `outer__inner`, and refuses any other name as its users expect.
            return BaseEstimator.set_params(self, **settings)
        for name, value in settings.items():
            setattr(self, name, value)
        return self

    @classmethod
    def _get_param_names(cls) -> list[str]:
        return list(_defaults(cls))

    def __sklearn_tags__(self) -> Any:
        from sklearn.base import BaseEstimator

        return BaseEstimator().__sklearn_tags__()

    def __repr__(self) -> str:
        usual = _defaults(type(self))
        shown = {name: repr(value) for name, value in self.get_params(deep=False).items()}
        changed = (f"{name}={one}" for name, one in shown.items() if one != repr(usual.get(name)))
        return f"{type(self).__name__}({', '.join(changed)})"


def _read_defaults(kind: type) -> dict[str, Any]:
    named = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
    arguments = sorted(signature(kind).parameters.items())
    return {name: one.default for name, one in arguments if one.kind in named}


# As a decorator, `cache` makes mypy doubt that a class can be hashed.
_defaults: Callable[[type], dict[str, Any]] = cache(_read_defaults)
