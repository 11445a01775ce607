"""The sets that the ranking systems use."""

from types import ModuleType

from corefkit.features import classical, clusters, discourse, wording
from corefkit.features.attributes import ATTRIBUTES
from corefkit.features.ng_cardie import NG_CARDIE
from corefkit.features.registry import FEATURES, named_set

# Others in the set say the same, and every feature costs time.
_REDUNDANT = (
    "i_pronoun",
    "j_pronoun",
    "j_definite",
    "pronoun_match",
    "name_match",
    "hobbs_rank",
    "apposition",
    "both_proper_names",
)


def _defined_in(*modules: ModuleType) -> list[str]:
    homes = [module.__name__ for module in modules]
    return [name for name, found in FEATURES.items() if found.function.__module__ in homes]


RICH = named_set(
    "rich",
    [
        "string_match",
        *(name for name in NG_CARDIE if name not in _REDUNDANT),
        *ATTRIBUTES,
        # The genre overfits at OntoGUM's size, so it is left to those who ask for it.
        *(name for name in _defined_in(wording, discourse) if name != "genre"),
        classical.quick_sieve_pass,
    ],
)
ENTITY = named_set("entity", [*RICH, *_defined_in(clusters)])
