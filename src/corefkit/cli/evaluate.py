"""`corefkit eval` and `errors`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from corefkit.cli import score as scoring
from corefkit.cli import system_options as options
from corefkit.cli.data_options import SplitOption, open_output, refuse_to_overwrite
from corefkit.errors import CorefkitError
from corefkit.progress import log


@options.experiment(*options.TRAINING, *options.PREDICTION, "device")
def evaluate(
    given: dict[str, Any],
    corpus_at: options.CorpusAt,
    data: options.DataArgument,
    model: options.ModelOption = None,
    split: SplitOption = None,
    singletons: scoring.SingletonsOption = "keep",
    match: scoring.MatchOption = "exact",
    as_json: scoring.JsonOption = False,
    by: scoring.ByOption = None,
    columns: scoring.ColumnsOption = None,
    response: options.ResponseOption = None,
    system: options.SystemOption = None,
    folds: options.FoldsOption = None,
    seeds: options.SeedsOption = None,
    without: options.WithoutOption = None,
    trust_pickle: options.TrustPickleOption = False,
) -> None:
    """Score a model on annotated documents or GAP. Of a corpus it takes test, or else dev."""
    from corefkit import evaluation
    from corefkit.evaluation import gap
    from corefkit.evaluation.responses import system_to_score
    from corefkit.systems import TrainedSystem

    repeats = bool(folds or seeds)
    shown = scoring.breakdown_columns(columns, bool(by) or repeats)
    report = partial(scoring.print_scores, as_json=as_json, by=by or [], columns=shown)
    how: dict[str, Any] = {"singletons": singletons, "match": match}
    corpus = corpus_at(data)
    table = corpus.gap_table(split)
    if response:
        _check_no_model(model, system, folds, seeds, without, given)
        if table:
            return scoring.print_gap(gap.score_response(table, response), as_json, by, match)
        answers = corpus.at(response).read(split, response=True)
        return report(*evaluation.evaluate(answers, corpus.key_for(answers, split), **how))
    if table and (repeats or (system and not model)):
        raise CorefkitError("GAP has no chains to train on. Score a --model or a --response on it.")
    if (repeats or without) and not (system or model):
        raise CorefkitError("These options train new models. Name a system, as in --system soon.")
    model = model or (None if system else "default")
    scored = system_to_score(system, model, without, given, repeats, trust_pickle)
    if table:
        return scoring.print_gap(gap.score_model(table, scored), as_json, by, match)
    if folds:
        pooled, how["folds"] = corpus.folds(folds, split)
        return report(evaluation.cross_validate(scored, pooled, seeds=seeds or 1, **how))
    needs_training = isinstance(scored, TrainedSystem) and (repeats or not model)
    train, dev = corpus.training_apart_from(split) if needs_training else ([], [])
    key = corpus.key(split)
    if seeds:
        return report(evaluation.cross_validate(scored, train, dev, test=key, seeds=seeds, **how))
    if needs_training:
        scored.fit(train, dev=dev or None)
    return report(*evaluation.evaluate(scored, key, **how), scored.prediction_settings())


@options.experiment(*options.PREDICTION)
def errors(
    given: dict[str, Any],
    corpus_at: options.CorpusAt,
    data: options.DataArgument,
    model: options.ModelOption = None,
    response: options.ResponseOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The HTML file, instead of standard output.")
    ] = None,
    table: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Also write the errors as .csv, .json or .parquet."),
    ] = None,
    errors_only: Annotated[
        bool, typer.Option("--errors-only", help="Leave the right links off the page.")
    ] = False,
    split: SplitOption = None,
    singletons: scoring.SingletonsOption = "keep",
    match: scoring.MatchOption = "exact",
    trust_pickle: options.TrustPickleOption = False,
) -> None:
    """Write a page that shows and explains the errors of a model, on dev, or of a response."""
    from corefkit.evaluation.error_analysis import error_table, outcomes, review
    from corefkit.report.errors import error_page
    from corefkit.report.tables import DATA_SUFFIXES, write_table

    if out is None and sys.stdout.isatty():
        raise CorefkitError("The page is for a browser. Name a file: --out errors.html")
    inputs = [data, str(response)] if response else [data]
    if out:
        refuse_to_overwrite(out, inputs)
    options.check_outputs([table], DATA_SUFFIXES, inputs)
    corpus = corpus_at(data)
    entrant: Any
    if response:
        _check_no_model(model, given)
        entrant = corpus.at(response).read(split, response=True)
        key = corpus.key_for(entrant, split)
    else:
        entrant = options.stored_system(model, trust_pickle, None, **given)
        key = corpus.key(split or "dev")
    scores, reviews = review(entrant, key, outcomes(not errors_only), singletons, match)
    page = error_page(response.name if response else entrant, key, scores, reviews)
    with open_output(out, inputs) as stream:
        stream.write(page)
    found = error_table(key, reviews).query("outcome != 'right'")
    if table:
        write_table(found, table)
    missed = int((found["outcome"] == "missed").sum())
    log.info(
        "%d missed and %d wrong links%s", missed, len(found) - missed, f": {out}" if out else ""
    )


def _check_no_model(*given: object) -> None:
    if any(given):
        raise CorefkitError("A response is scored as it is. Leave out the model and its settings.")
