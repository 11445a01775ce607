"""`corefkit eval`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from corefkit.cli import system_options as options
from corefkit.cli import workbench_options as workbench
from corefkit.cli.data_options import (
    FormatOption,
    OntonotesOption,
    SplitOption,
    one_of,
    open_output,
)
from corefkit.cli.score_output import JsonOption, Singletons, SingletonsOption
from corefkit.progress import log

if TYPE_CHECKING:
    from corefkit.evaluation.accuracy import Evaluation


def run(
    data: workbench.DataArgument,
    model: options.ModelOption = "default",
    split: SplitOption = None,
    singletons: SingletonsOption = Singletons.keep,
    as_json: JsonOption = False,
    by: Annotated[
        list[str] | None,
        typer.Option(
            help="Also break the scores down. May be repeated.", **one_of("genre", "document")
        ),
    ] = None,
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
    from corefkit.evaluation import evaluate
    from corefkit.evaluation.gap import gap_table, score_gap
    from corefkit.formats.gap import read_gap

    with options.running(jobs, scheduler, plugin):
        system = options.stored_system(
            model,
            trust_pickle,
            settings,
            threshold=threshold,
            scheme=scheme,
            gold_mentions=gold_mentions,
            syntax=syntax,
            device=device,
        )
        if table := gap_table(data, split):
            log.info("Reading %s", table)
            report = _gap_report(score_gap(system, read_gap(table)), as_json)
        else:
            split = split or workbench.reporting_split(data)
            key = workbench.read_key(data, split, format, ontonotes)
            result = evaluate(system, key, singletons=singletons)
            report = (_as_json if as_json else _as_text)(result, by or [])
    with open_output(None, []) as out:
        print(report, file=out)


def _gap_report(scores: dict[str, Any], as_json: bool) -> str:
    import pandas as pd

    from corefkit.report.tables import as_text

    if as_json:
        return json.dumps(scores, indent=2)
    rows = [
        {"GAP": group.capitalize()}
        | {title: scores[group][title.lower()] for title in ("Recall", "Precision", "F1")}
        for group in ("overall", "feminine", "masculine")
    ]
    bias = f"\nFeminine over masculine F1: {scores['bias']:.2f}" if scores["bias"] else ""
    return f"{as_text(pd.DataFrame(rows))}{bias}\n\n{scores['signature']}"


def _as_json(result: "Evaluation", by: list[str]) -> str:
    answer = result.scores.to_json() | {"resolution": result.accuracy.to_dict("index")}
    for unit in by:
        groups = getattr(result.scores, f"by_{unit}")()
        answer[f"by_{unit}"] = {name: scores.to_json() for name, scores in groups.items()}
    return json.dumps(answer, indent=2)


def _as_text(result: "Evaluation", by: list[str]) -> str:
    import pandas as pd

    from corefkit.report.tables import as_text

    accuracy = result.accuracy.query("anaphors > 0").reset_index()
    tables = [accuracy.rename(columns=str.capitalize)]
    titles = {"muc": "MUC", "bcub": "B-cubed", "ceafe": "CEAF-e", "lea": "LEA"}
    for unit in by:
        rows = [
            {unit.capitalize(): name}
            | ({"Documents": len(scores.names)} if unit == "genre" else {})
            | {title: scores[metric]["f1"] for metric, title in titles.items()}
            | {"CoNLL": scores.conll}
            for name, scores in getattr(result.scores, f"by_{unit}")().items()
        ]
        tables.append(pd.DataFrame(rows))
    metrics, _, signature = str(result.scores).rpartition("\n\n")
    return "\n\n".join([metrics, *map(as_text, tables), signature])
