"""Bringing a model that an earlier release stored up to today's format, in memory.

A setting or constant that an old model lacks takes the value that it had when the model was made.
So the values here are written out, and never refer to today's defaults.
"""

from typing import Any

FORMAT_VERSION = 3

Stored = dict[str, Any]
"""The content of a model's `state.json`: its `system`, `settings` and `state`."""

_VERSION_1_VOCABULARIES = {
    "tags": (
        "none other NN NNS NNP NNPS PRP PRP$ DT CD JJ JJR JJS RB IN TO CC POS VB VBD VBG VBN VBP "
        "VBZ MD WDT WP WRB UH HYPH , . : `` '' -LRB- -RRB- RP SYM"
    ),
    "deps": (
        "none other ROOT nsubj nsubjpass dobj dative pobj poss attr oprd appos compound nmod conj "
        "npadvmod amod nummod det prep relcl acl advcl ccomp xcomp pcomp acomp advmod punct cc "
        "case dep intj parataxis mark aux agent csubj predet quantmod expl"
    ),
    "function_words": (
        "none other the a an this that these those some any no every each all both another such "
        "many one i me my we us our you your he him his she her it its they them their there here "
        "who which of in to for with on at by from as like than about and or but if when because "
        "not is are was were 's be have has had , . : ; ? ( ) [ - — \" “ ”"
    ),
}


def _from_version_1(stored: Stored) -> None:
    """Version 1 kept the ranking systems' constants in the code, and had only one linker."""
    if stored["system"] in ("soon", "ng-cardie"):
        stored["settings"]["by_kind"] = False
    if stored["system"] in ("e2e", "c2f", "bert"):
        stored["settings"] |= {"context": "none", "depth": 1.0, "frozen": 0.0}
        stored["settings"] |= dict.fromkeys(["cues", "whole_sentences", "speaker_names"], False)
        stored["settings"] |= {"standardise": False, "precision": "float32", "sentences": "parser"}
        stored["state"]["context"] = None
    if stored["system"] not in ("ranker", "entity", "hybrid", "clark-manning"):
        return
    stored["settings"]["linker"] = "best-first"
    state = stored["state"]
    mentions = state["mentions"]
    mentions |= {"least_score": 0.04, "given_score": 0.9, "singleton_score": 0.5, "networks": None}
    mentions["least_name_score"] = 0.04
    others = mentions["vectors"]["corpora"]
    main = "litbank" if state["singletons"] else "ontonotes"
    state["schemes"] = {"main" if main in others else main: None} | {name: name for name in others}
    # Only the main corpus's habit was stored, but LitBank is known to mark singletons.
    mentions["singleton_corpora"] = [None, *others] if state["singletons"] else ["litbank"]
    mentions["surface"]["vocabularies"] = _VERSION_1_VOCABULARIES
    state["shortlist"] |= {"nearest": 24, "kept": 10, "least_probability": 0.002}
    state["ranker"] = {"model": state["ranking"], "hopeless": 0.03, "usual_fall": 1.0}
    state["linker"] = {}
    if "second" in state:
        state["clusters"] = {
            "model": state["second"],
            "rankers_share": 0.4,
            "sure": 0.42,
            "clear_gender": 4,
            "least_probability": 0.02,
        }
    if "links" in state:
        state["network"] = {"committee": state["links"]}
    if "head_networks" in mentions:
        networks = {"heads": mentions["head_networks"], "edges": mentions["edge_networks"]}
        mentions["networks"] = networks
        stored["settings"] |= {"depth": 0.75, "window_overlap": 0.25, "precision": "float32"}


def _from_version_2(stored: Stored, manifest: dict[str, Any]) -> None:
    """Version 2 knew only English, and kept no checksums of the code of a user's features."""
    settings = stored["settings"]
    stored["language"] = "en"
    # Only the manifest had the provenance, and the earliest models lack some keys.
    keys = ("pipeline", "vectors", "corpus", "code")
    stored["provenance"] = {key: manifest.get(key) for key in keys}
    for key, nothing in (("calibration", None), ("trained_on", ()), ("probe", None)):
        stored.setdefault(key, nothing)
    stored["provenance"]["mentions"] = "gold" if settings["gold_mentions"] else "predicted"
    stored["provenance"]["syntax"] = settings["syntax"]
    if settings.get("encoder") and "network" in stored["state"]:
        stored["state"]["network"] = {"ensemble": stored["state"]["network"]["committee"]}
    if stored["system"] in ("soon", "soon-plus", "ng-cardie"):
        stored["state"].setdefault("shifts", [0.0] * 5)
        learner = stored["state"]["learner"]
        for _, one in learner.get("groups", [(None, learner)]):
            if is_flag := one["learned"].pop("is_flag", None):
                one["learned"]["flags"] = [column for column, flag in enumerate(is_flag) if flag]
    if probe := stored["probe"]:
        # The built-in features have changed a little since, and such a model is tested with them.
        probe["values"] = {name: probe["values"][name] for name in probe["own"]}
        probe |= {"word_lists": {}, "code": {}, "source_digest": manifest["code"]}


def migrate(stored: Stored, manifest: dict[str, Any]) -> None:
    """Take the model through each version after its own."""
    if manifest["format_version"] < 2:
        _from_version_1(stored)
    if manifest["format_version"] < 3:
        _from_version_2(stored, manifest)
