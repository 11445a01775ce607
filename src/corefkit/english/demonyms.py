"""Recognising the name of a place in the name of its people."""

import re
from sys import intern

from corefkit.english.lexicon import column
from corefkit.mentions.table import Mentions

_IRREGULAR = {
    people: place.replace("-", " ")
    for people, place in (
        entry.split(":")
        for entry in (  # noqa: SIM905
            "french:france dutch:netherlands swiss:switzerland greek:greece danish:denmark "
            "dane:denmark spanish:spain spaniard:spain polish:poland pole:poland irish:ireland "
            "english:england british:britain briton:britain scottish:scotland scot:scotland "
            "welsh:wales finnish:finland finn:finland swedish:sweden swede:sweden thai:thailand "
            "norwegian:norway portuguese:portugal peruvian:peru filipino:philippines "
            "belgian:belgium lebanese:lebanon afghan:afghanistan german:germany"
        ).split()
    )
}
_ENDING = re.compile(r"(?<=\w{3})(?:ian|ean|an|ese|ish|ia|ey|[aeioy])$")


@column(str)
def place_stem(mentions: Mentions) -> list[str]:
    """What a place and its people's name share: "ital" for "Italy" and for "the Italians"."""
    stems = []
    for name, label in zip(mentions.core_string, mentions.entity_label.tolist(), strict=True):
        if label == "NORP":
            name = _IRREGULAR.get(name) or _IRREGULAR.get(name[:-1]) or name.removesuffix("s")
        stem = _ENDING.sub("", _ENDING.sub("", name)) if label in ("NORP", "GPE") else ""
        stems.append(intern(stem))
    return stems
