"""The sets that the ranking systems use."""

from corefkit.features import clusters, discourse, wording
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


def _defined_in(*modules: object) -> list[str]:
    return [
        name
        for name, found in FEATURES.items()
        if any(getattr(module, name, None) is found.function for module in modules)
    ]


RICH = named_set(
    "rich",
    [
        "string_match",
        *(name for name in NG_CARDIE if name not in _REDUNDANT),
        *ATTRIBUTES,
        *_defined_in(wording, discourse),
    ],
)
ENTITY = named_set("entity", [*RICH, *_defined_in(clusters)])
