"""`corefkit eval`."""

from typing import Annotated

import typer

from corefkit.cli import system_options as options
from corefkit.cli.data_options import FormatOption, OntonotesOption, SplitOption
from corefkit.cli.score_output import JsonOption, Singletons, SingletonsOption, print_scores


def run(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A corpus, a folder or a file.")],
    model: options.ModelOption = "default",
    split: SplitOption = None,
    singletons: SingletonsOption = Singletons.keep,
    as_json: JsonOption = False,
    threshold: options.ThresholdOption = None,
    scheme: options.SchemeOption = None,
    settings: options.SetOption = None,
    gold_mentions: options.GoldMentionsOption = False,
    syntax: options.SyntaxOption = "spacy",
    format: FormatOption = None,
    ontonotes: OntonotesOption = "gold",
    jobs: options.JobsOption = 1,
    scheduler: options.SchedulerOption = None,
    plugin: options.PluginOption = None,
    trust_pickle: options.TrustPickleOption = False,
) -> None:
    """Score a model on annotated documents. Of a corpus it takes the test split, or else dev."""
    from corefkit.corpora import find_splits, read
    from corefkit.errors import InputError
    from corefkit.evaluation import score

    with options.running(jobs, scheduler, plugin):
        system = options.stored_system(
            model,
            trust_pickle,
            settings,
            threshold=threshold,
            scheme=scheme,
            gold_mentions=gold_mentions,
            syntax=syntax,
        )
        split = split or ("test" if "test" in find_splits(data) else "dev")
        key = read(data, split=split, format=format, ontonotes=ontonotes)
        if not any(document.chains for document in key):
            problem = "this has no chains to score against. Use `corefkit predict` to get some."
            raise InputError(data, None, problem)
        response = system.predict(key)
    conditions = {"mentions": "gold" if gold_mentions else "predicted", "syntax": syntax}
    print_scores(score(key, response, singletons=singletons, settings=conditions), as_json)
