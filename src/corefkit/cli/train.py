"""`corefkit train` and `extract`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from corefkit.cli import system_options as options
from corefkit.cli.data_options import SplitOption
from corefkit.errors import CorefkitError
from corefkit.progress import log


@options.experiment(*options.TRAINING, *options.PREDICTION, "device")
def train(
    given: dict[str, Any],
    corpus_at: options.CorpusAt,
    data: Annotated[
        list[str],
        typer.Argument(
            metavar="DATA...",
            help="A corpus, a folder or a file. Of several, the first sets the conventions.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to store the model in.")],
    dev: Annotated[
        str | None, typer.Option(metavar="DATA", help="The data to choose settings on.")
    ] = None,
    corpus_names: Annotated[
        str | None, typer.Option(metavar="A,B", help="The corpora's names, if not their folders'.")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="A ranking model to adapt, such as default."),
    ] = None,
    system: options.SystemOption = None,
    without: options.WithoutOption = None,
    epochs: Annotated[
        int | None, typer.Option(min=0, help="A neural system's passes over the data.")
    ] = None,
    if_changed: Annotated[
        bool, typer.Option("--if-changed", help="Keep a model made from this data and settings.")
    ] = False,
    if_missing: Annotated[
        bool, typer.Option("--if-missing", help="Do nothing if --out names a model already.")
    ] = False,
) -> None:
    """Train a system on annotated documents and store the model. The default is soon."""
    from corefkit.corpora.selection import training_data
    from corefkit.features.registry import choose
    from corefkit.systems import adapt, make_system, store
    from corefkit.systems.catalogue import TRAINED, configure

    if if_missing and (store.is_model(out) or store.is_built_in_name(out)):
        return
    if if_missing and not system and str(out) in TRAINED.keys() - {"soon"}:
        raise CorefkitError(
            f"{out} is a system, and no model has that name. To train one, give --system {out}, "
            f"or SYSTEM={out} to make."
        )
    if base and (system or "features" in given or without):
        raise CorefkitError(
            "--from keeps its model's system and features. Drop --system, --features and --without."
        )
    given = {"epochs": epochs} | given
    adapting = {key: given[key] for key in ("seed", "epochs") if given.get(key) is not None}
    corpora = [corpus_at(path) for path in data]
    names = None if corpus_names is None else [name.strip() for name in corpus_names.split(",")]
    if base:
        learner = options.stored_system(base, False, None, **given | dict.fromkeys(adapting))
    else:
        learner = make_system(system or "soon", **given)
    if without:
        kept = choose(getattr(learner, "features", "soon"), without)
        learner = configure(learner, features=[one.function for one in kept])
    learner.parts()  # Refuse an unknown feature before reading the corpus.
    store.check_destination(out)
    documents, tuning = training_data(corpora, names, dev)
    if base:
        learner = adapt(learner, documents, tuning, **adapting)
    elif if_changed and store.is_current(out, learner, documents, tuning):
        log.info("%s is up to date", out)
        return
    else:
        learner.fit(documents, dev=tuning or None)
    learner.save(out)
    log.info("Stored the model in %s", out)


@options.experiment("features", "scheme", *options.INPUTS)
def extract(
    given: dict[str, Any],
    corpus_at: options.CorpusAt,
    data: options.DataArgument,
    out: Annotated[Path, typer.Option(metavar="PATH", help="A .csv, .parquet or .json file.")],
    without: options.WithoutOption = None,
    sampling: Annotated[
        str,
        typer.Option(metavar="NAME", help="All candidates, or pairs to train on, such as soon."),
    ] = "all",
    split: SplitOption = "train",
) -> None:
    """Write the pair table: one row a pair of mentions, one column a feature, and the label."""
    from corefkit.features import extract as extract_pairs
    from corefkit.report.tables import DATA_SUFFIXES, write_table

    options.check_outputs([out], DATA_SUFFIXES, [data])
    documents = corpus_at(data).read(split)
    table = extract_pairs(documents, without=without or (), sampling=sampling, **given)
    write_table(table, out)
    log.info("Wrote %d pairs, of which %d corefer, to %s", len(table), table["label"].sum(), out)
