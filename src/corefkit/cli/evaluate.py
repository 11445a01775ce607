"""`corefkit eval`."""

from functools import partial
from typing import Annotated, Any

import typer

from corefkit.cli import score as scoring
from corefkit.cli import system_options as options
from corefkit.cli import workbench_options as workbench
from corefkit.cli.data_options import FormatOption, OntonotesOption, SplitOption
from corefkit.errors import CorefkitError
from corefkit.progress import log


def run(
    data: workbench.DataArgument,
    model: options.ModelOption = "default",
    split: SplitOption = None,
    singletons: scoring.SingletonsOption = scoring.Singletons.keep,
    match: scoring.MatchOption = "exact",
    as_json: scoring.JsonOption = False,
    by: scoring.ByOption = None,
    columns: scoring.ColumnsOption = None,
    response: workbench.ResponseOption = None,
    system: Annotated[
        str | None, typer.Option(metavar="NAME", help="Train this system, instead of a model.")
    ] = None,
    folds: workbench.FoldsOption = None,
    seeds: workbench.SeedsOption = None,
    classifier: options.ClassifierOption = None,
    features: options.FeaturesOption = None,
    without: options.WithoutOption = None,
    sampling: options.SamplingOption = None,
    linking: options.LinkingOption = None,
    seed: options.SeedOption = None,
    threshold: options.ThresholdOption = None,
    scheme: options.SchemeOption = None,
    settings: options.SetOption = None,
    gold_mentions: options.GoldMentionsOption = False,
    syntax: options.SyntaxOption = "spacy",
    format: FormatOption = None,
    ontonotes: OntonotesOption = "gold",
    device: options.DeviceOption = None,
    jobs: options.JobsOption = 1,
    scheduler: options.SchedulerOption = None,
    plugin: options.PluginOption = None,
    trust_pickle: options.TrustPickleOption = False,
) -> None:
    """Score a model on annotated documents or GAP. Of a corpus it takes test, or else dev."""
    from corefkit.evaluation import cross_validate, evaluate
    from corefkit.evaluation.gap import score_gap, system_answers
    from corefkit.formats.gap import read_gap
    from corefkit.systems.base import TrainedSystem

    repeats = bool(folds or seeds)
    shown = scoring.breakdown_columns(columns, bool(by) or repeats)
    chosen: dict[str, Any] = {"classifier": classifier, "features": features, "seed": seed}
    chosen |= {"sampling": sampling, "linking": linking, "threshold": threshold, "device": device}
    chosen |= {"scheme": scheme, "gold_mentions": gold_mentions, "syntax": syntax}
    how: dict[str, Any] = {"singletons": singletons, "match": match}
    table = workbench.gap_table(data, split, format)
    if table and (system or repeats):
        raise CorefkitError("GAP has no chains to train on. Score a --model or a --response on it.")
    if response:
        workbench.check_no_model(model, system, folds, seeds, without, settings, *chosen.values())
    elif system and model != "default":
        raise CorefkitError("Give --system or --model, not both.")
    elif (repeats or without) and not system and model == "default":
        raise CorefkitError("These options train new models. Name a system, as in --system soon.")

    if response and table:
        return scoring.print_gap(workbench.score_gap_response(table, response), as_json, by, match)
    report = partial(scoring.print_scores, as_json=as_json, by=by or [], columns=shown)
    source = data, split, format, ontonotes
    if response:
        answers = workbench.read_response(response, split, format, ontonotes)
        return report(*evaluate(answers, workbench.key_for(answers, *source), **how))
    with options.running(jobs, scheduler, plugin):
        if system:
            resolver = options.new_system(system, None, settings, **chosen)
        else:
            resolver = options.stored_system(model, trust_pickle, settings, repeats, **chosen)
        is_trained_here = isinstance(resolver, TrainedSystem) and bool(system or repeats)
        if without and isinstance(resolver, TrainedSystem) and not is_trained_here:
            raise CorefkitError("--without needs a new training. Add --seeds 1, or give --system.")
        resolver = workbench.without_parts(resolver, without) if without else resolver
        if table:
            log.info("Reading %s", table)
            rows = read_gap(table)
            scores = score_gap(system_answers(resolver, rows), rows)
            return scoring.print_gap(scores, as_json, by, match)
        if folds:
            pooled, division = workbench.read_folds(folds, *source)
            return report(cross_validate(resolver, pooled, folds=division, seeds=seeds or 1, **how))
        train, dev = workbench.read_training(*source) if is_trained_here else ([], [])
        key = workbench.key_for([], *source)
        if seeds:
            return report(cross_validate(resolver, train, dev, test=key, seeds=seeds, **how))
        if is_trained_here:
            resolver.fit(train, dev=dev or None)
        return report(*evaluate(resolver, key, **how))
