"""What is scored, whether a system, a stored model or a response: opening it, and scoring it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from sklearn.base import clone

from corefkit.corpora import find_splits
from corefkit.corpora.selection import Corpus
from corefkit.document import Chains, Document
from corefkit.errors import CorefkitError, InputError, warn
from corefkit.features.registry import SETS, choose
from corefkit.formats.names import UNKNOWN
from corefkit.progress import log
from corefkit.reading.language import other_language
from corefkit.scoring.pairing import Pair, pair_documents, some
from corefkit.scoring.scores import Scores, score_pairs
from corefkit.syntax.analysis import analyse
from corefkit.syntax.heads import universal_heads
from corefkit.syntax.tokens import Tokens
from corefkit.systems import System, TrainedSystem, make_system, open_model
from corefkit.systems.base import document_digest
from corefkit.systems.catalogue import TRAINED, UNTRAINED, configure
from corefkit.systems.store import is_model

Entrant = System | Iterable[Document]
"""A system to run, or the documents that another tool gave."""


def score(
    key: Iterable[Document],
    response: Iterable[Document],
    *,
    singletons: str = "keep",
    settings: Mapping[str, str] | None = None,
    match: str = "exact",
) -> Scores:
    """Score a response against a key. Documents are paired by name, and words by their text.

    A document that the response lacks counts as empty, with a warning. `match` is `exact`, `head`
    or `partial`. `settings` say how the response was made, and go into the signature.
    """
    pairs = pair_documents(key, response)
    return score_pairs(pairs, singletons, match, parse_heads, settings or {})


def score_system(
    system: System, key: Sequence[Document], found: Iterable[Chains], singletons: str, match: str
) -> Scores:
    """Score the chains that a system gave for each of the key's documents."""
    pairs = [Pair(one, one.with_chains(chains)) for one, chains in zip(key, found, strict=True)]
    settings, trained = system.inputs(), getattr(system, "provenance_", {})
    others = [
        f"{trained[key]}-{key}" for key, now in settings.items() if trained.get(key, now) != now
    ]
    settings |= {"trained": ",".join(others)} if others else {}
    return score_pairs(pairs, singletons, match, parse_heads, settings)


def parse_heads(document: Document) -> Callable[[int, int], int]:
    """A function from a span's start and end to its head word in spaCy's parse."""
    if UNKNOWN.issuperset(document.words):
        raise CorefkitError(
            f"The key's document {document.name!r} has neither heads nor words to parse. "
            "Use --match exact."
        )
    if language := other_language(document.words):
        warn(
            "The key has no heads, and English's parser only guesses those of another language "
            f"({language}). Use --match exact."
        )
    return heads_in(analyse([document])[0], document)


def heads_in(tokens: Tokens, key: Document) -> Callable[[int, int], int]:
    """A file's heads follow Universal Dependencies, so parsed heads that meet them must too."""
    if key.heads:
        return lambda start, end: universal_heads(tokens, [(start, end)])[start, end]
    return tokens.head_of


def check_key(system: System, documents: Sequence[Document], name: str = "") -> None:
    """Refuse documents in another language, and warn of those that the model was trained on."""
    system.check_language(documents)
    if digests := set(getattr(system, "trained_on_", ())):
        seen = [one.name for one in documents if document_digest(one) in digests]
    else:
        # An older model records only the size of its training data, which identifies all of it.
        size = {"documents": len(documents), "words": sum(len(one.words) for one in documents)}
        is_same = size.items() <= getattr(system, "provenance_", {}).get("corpus", {}).items()
        seen = [one.name for one in documents if is_same]
    if seen:
        warn(
            f"The model {name or system.name} was trained on {len(seen)} of these {len(documents)} "
            f"documents ({some(seen)}), so its score is too high. Score it on other documents, or "
            "use --folds."
        )


def system_to_score(
    name: str | None,
    model: str | None,
    without: str | None,
    settings: Mapping[str, Any],
    retrains: bool,
    trust_pickle: bool = False,
) -> System:
    """The model with these settings, or else a new system.

    If the caller `retrains` it, a model gives only its settings. Otherwise it is scored as it was
    trained, and a request that contradicts its training is refused.
    """
    system = open_model(model, trust_pickle=trust_pickle) if model else make_system(name or "soon")
    if model and name not in (None, system.name):
        raise CorefkitError(
            f"{model} is a model of the system {system.name}, not {name}. Give --system or "
            "--model, not both."
        )
    if model and isinstance(system, TrainedSystem) and not retrains:
        if other := _contradiction(system, without, settings):
            raise CorefkitError(
                f"{model} was trained with {other}. Leave that out to score it as it is, or "
                "train another model."
            )
        free = settings.keys() - system.training_settings
        return configure(system, **{key: settings[key] for key in free})
    system = configure(clone(system), **settings)
    left_out = named_parts(system, without or "")
    return system.with_parts([part for part in system.parts() if part not in left_out])


def open_entrants(
    names: Sequence[str],
    corpus: Corpus,
    split: str | None,
    settings: Mapping[str, Any],
    retrains: bool,
    trust_pickle: bool = False,
) -> dict[str, System | list[Document]]:
    """Each system, model or response, under a label of its own."""
    opened: dict[str, System | list[Document]] = {}
    for place, name in enumerate(names, 1):
        label, path = f"{name} ({place})" if name in opened else name, Path(name)
        # What is nowhere on disk counts as a model, whose error lists the names that there are.
        is_unknown = not (path.exists() or path.suffix)
        if name in TRAINED and not path.exists():
            if not retrains:
                raise CorefkitError(
                    f"{name} has to be trained. Add --seeds or --folds, or give a model."
                )
            opened[label] = make_system(name, **settings)
        elif is_model(path) or is_unknown or (name in UNTRAINED and not path.is_file()):
            opened[label] = configure(open_model(name, trust_pickle=trust_pickle), **settings)
            if retrains and isinstance(opened[label], TrainedSystem):
                log.info("Only the settings of %s are used: each run trains it anew", name)
        else:
            opened[label] = corpus.at(name).read(split, response=True)
    return opened


def ablation_data(
    system: System, corpus: Corpus, dev: str | None, split: str | None
) -> tuple[list[Document], list[Document], list[Document] | None]:
    """What to train on, what to tune on, and what to score on if that is something else."""
    on_dev = split in (None, "dev")
    if not isinstance(system, TrainedSystem):
        return [], (corpus.at(dev) if dev and on_dev else corpus).key(split or "dev"), None
    if not on_dev and not find_splits(corpus.path):
        problem = f"this is no corpus, so it has no {split} split. Score on other data with --dev."
        raise InputError(corpus.path, None, problem)
    return *corpus.training(dev), None if on_dev else corpus.key(split)


def named_parts(system: System, names: str | Iterable[str]) -> list[str]:
    """The system's parts that these names of parts, sets or groups stand for, in its own order."""
    parts = system.parts()
    wanted: set[str] = set()
    for name in (names if isinstance(names, str) else " ".join(names)).replace(",", " ").split():
        grouped = [part for part, group in parts.items() if group == name]
        found = {name} if name in parts else parts.keys() & SETS.get(name.lower(), grouped)
        if not found:
            close = get_close_matches(name, parts, n=1)
            raise CorefkitError(
                f"This {system.name} system has no part or group named {name}. "
                + (f"Did you mean {close[0]}? " if close else "")
                + f"It has {', '.join(parts) or 'none'}."
            )
        wanted |= found
    return [part for part in parts if part in wanted]


def _contradiction(system: TrainedSystem, without: str | None, settings: Mapping[str, Any]) -> str:
    """The first of these that the training did not follow, if there is one."""
    if without or "features" in settings:
        wanted = {
            one.name for one in choose(settings.get("features", system.features), without or ())
        }
        if differing := sorted(wanted ^ system.parts().keys()):
            return f"other features than those asked for (they differ in {', '.join(differing)})"
    # A setting that was left open, such as the scheme, has the value that training chose.
    chosen = {
        key: value for key, value in system.prediction_settings().items() if value is not None
    }
    trained = system.get_params(deep=False) | chosen
    for key in sorted(settings.keys() & system.training_settings - {"features"}):
        if settings[key] != trained[key]:
            return f"{key}={trained[key]}, not {key}={settings[key]}"
    return ""
