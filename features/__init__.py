"""The workbench for your own features.

Add a module to this folder, with a function under `@feature`, and `make`, `train.py` and
`predict.py` know it. `from features import string_match` gives any feature, built in or yours.
"""

import pkgutil
from importlib import import_module
from typing import Any

import corefkit.features

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
    # A module that is named after its feature would hide the feature.
    if callable(getattr(globals()[_module.name], _module.name, None)):
        del globals()[_module.name]


def __getattr__(name: str) -> Any:
    return getattr(corefkit.features, name)
