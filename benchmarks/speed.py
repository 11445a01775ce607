"""corefkit's speed and memory, as ratios measured in one run, beside their floors.

Each measurement has a process of its own, with one thread. Prediction starts from raw text, so it
never meets the parse cache. Only the `start` rows' times include loading, but peak memory does.
The exit status is 1 if a floor is missed.
"""

import argparse
import gc
import json
import os
import platform
import random
import resource
import string
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

REPEATS = 3
ROWS, ROWS_A_TURN = 1000, 250
ONE_LINE = "Ada sold her boat because she needed the money."


class Row(NamedTuple):
    measure: str
    value: float
    floor: float | None = None
    """The most that is acceptable."""


def alone(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def cpu_seconds(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def gigabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def peak() -> float:
    return gigabytes(resource.getrusage(resource.RUSAGE_SELF))


def sentences_of(data: str, split: str) -> list[list[tuple[str, int]]]:
    """Each document's sentences as text, with their lengths in tokens."""
    import corefkit
    from corefkit.syntax.text import with_text

    def sentences(document: corefkit.Document) -> Iterator[tuple[str, int]]:
        text, offsets = document.text or "", document.offsets or []
        for start, end in document.sentence_spans:
            yield text[offsets[start][0] : offsets[end - 1][1]], end - start

    return [list(sentences(with_text(one))) for one in corefkit.read(data, split=split)]


def cut(documents: list[list[tuple[str, int]]], tokens: int) -> Iterator[str]:
    """Endless texts of about this many tokens."""
    parts, size = [], 0
    for sentence, length in cycle(one for document in documents for one in document):
        parts.append(sentence)
        size += length
        if size >= tokens:
            yield " ".join(parts)
            parts, size = [], 0


def least_times(
    contenders: dict[str, Callable[[Any], Any]], texts: Sequence[Any], repeats: int = REPEATS
) -> dict[str, float]:
    """The least CPU time that each contender takes for all of the texts, over a few tries."""
    times = {name: [0.0] * repeats for name in contenders}
    # Taking turns on each text spreads a busy machine's noise over all of them.
    for repeat in range(repeats):
        for text in texts:
            for name, run in contenders.items():
                times[name][repeat] += cpu_seconds(partial(run, text))
    return {name: min(spent) for name, spent in times.items()}


def against_spacy(turns: list[list[str]], models: list[str]) -> dict[str, float]:
    """The CPU time of spaCy's `pipe`, of each model's, and of the part of spaCy that they run.

    Each text is met once, as in real use, and the whole pipeline keeps its own vocabulary.
    """
    import spacy

    import corefkit
    from corefkit.syntax.analysis import analyse
    from corefkit.syntax.pipeline import ensure_pipeline, load_pipeline
    from corefkit.syntax.text import tokenise

    pipes: dict[str, Callable[[list[str]], Iterable[Any]]] = {
        "spaCy": spacy.load(ensure_pipeline()).pipe,
        **{model: corefkit.load(model).pipe for model in models},
        "parse": lambda texts: analyse([tokenise(load_pipeline(), text) for text in texts]),
    }
    contenders = {
        name: lambda texts, pipe=pipe: deque(pipe(texts), 0) for name, pipe in pipes.items()
    }
    least_times(contenders, [[ONE_LINE] * 2], 1)  # Some files are read on first use.
    gc.collect()  # Loading leaves a full collection due, which would fall on one contender.
    return least_times(contenders, turns, 1)


def one_text(text: str, model: str) -> tuple[float, float]:
    """CPU seconds a token, and peak memory."""
    import corefkit

    resolver = corefkit.load(model)
    resolver.predict(ONE_LINE)
    results = []
    seconds = cpu_seconds(lambda: results.append(resolver.predict(text)))
    return seconds / len(results[0].words), peak()


def training(data: str, system: str, times: int) -> tuple[float, float]:
    """CPU seconds a token and peak memory, with the parses cached."""
    import corefkit
    from corefkit.parallel import batches
    from corefkit.syntax.analysis import analyse
    from corefkit.systems import make_system

    def read(split: str) -> list[corefkit.Document]:
        found = corefkit.read(data, split=split)
        return [one.without_chains().with_chains(one.chains) for one in found]

    train, dev = read("train"), read("dev")
    for batch in batches(train + dev):
        analyse(batch)
    # Copies with words of their own, as a larger corpus would have.
    train = [
        replace(one, name=f"{one.name}-{copy}", words=json.loads(json.dumps(one.words)))
        for copy in range(times)
        for one in train
    ]
    model = make_system(system)
    seconds = cpu_seconds(lambda: model.fit(train, dev=dev))
    return seconds / sum(len(one.words) for one in train), peak()


def python(*arguments: str | Path) -> resource.struct_rusage:
    """What a new interpreter uses, from its start to its end."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([sys.executable, *arguments], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read()[-2000:])
    return usage


def predict_command(texts: Iterable[str], *options: str) -> resource.struct_rusage:
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "texts.jsonl"), Path(folder, "chains.jsonl")
        with source.open("w") as file:
            file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
        return python("-m", "corefkit", "predict", source, "--out", out, *options)


def document_rows(options: argparse.Namespace) -> Iterator[Row]:
    documents = alone(sentences_of, options.data, "dev")[::2]
    turns = [[" ".join(text for text, _ in one)] for one in documents]
    tokens = sum(length for one in documents for _, length in one)
    spent = alone(against_spacy, turns, options.models)
    # The floor of `accurate` is 4 on a processor with VNNI.
    floors = {"default": 1.3, "accurate": 6.5}
    for model in options.models:
        ratio = spent[model] / spent["spaCy"]
        yield Row(f"`{model}` over spaCy, documents", ratio, floors.get(model))
    yield Row("The part of spaCy that corefkit runs, over spaCy", spent["parse"] / spent["spaCy"])
    for name in ("spaCy", *options.models):
        yield Row(f"Thousands of tokens a CPU second: `{name}`", tokens / spent[name] / 1000)


def short_rows(options: argparse.Namespace) -> Iterator[Row]:
    sentences = (one for document in alone(sentences_of, options.data, "train") for one in document)
    short = [text for text, length in sentences if 6 <= length <= 20]
    rows = random.Random(0).sample(short, ROWS)
    turns = [rows[at : at + ROWS_A_TURN] for at in range(0, ROWS, ROWS_A_TURN)]
    spent = alone(against_spacy, turns, options.models)
    for model in options.models:
        measure = f"`{model}` over `nlp.pipe`, {ROWS:,} one-line rows"
        yield Row(measure, spent[model] / spent["spaCy"], {"default": 2.5}.get(model))


def start_rows(options: argparse.Namespace) -> Iterator[Row]:
    from corefkit.syntax.pipeline import ensure_pipeline

    # spaCy would import PyTorch if it is installed, which would flatter corefkit.
    load = "import sys; sys.modules['torch'] = None; import spacy; spacy.load(sys.argv[1])"
    commands = {"spaCy": partial(python, "-c", load, ensure_pipeline())}
    commands |= {
        one: partial(predict_command, [ONE_LINE], "--model", one) for one in options.models
    }
    runs = [{name: run() for name, run in commands.items()} for _ in range(REPEATS)]
    least = {
        name: min(one[name].ru_utime + one[name].ru_stime for one in runs) for name in commands
    }
    for model in options.models:
        measure = f"One-line `predict` with `{model}`, over importing and loading spaCy"
        yield Row(measure, least[model] / least["spaCy"], {"default": 1.4}.get(model))


def book_rows(options: argparse.Namespace) -> Iterator[Row]:
    if options.book:
        book = options.book.read_text(encoding="utf-8")
    else:  # One token in six is a mark or a clitic, so this makes about 200,000 words.
        book = next(cut(alone(sentences_of, options.data, "train"), 240_000))
    for model in options.models:
        (short, _), (long, memory) = (
            alone(one_text, text, model) for text in (book[: len(book) // 10], book)
        )
        measure = f"`{model}` on one text of {len(book.split()):,} words"
        yield Row(f"{measure}: peak memory in GB", memory, 2.5)
        yield Row(f"{measure}: time a token, over its first tenth's", long / short)


def many_rows(options: argparse.Namespace) -> Iterator[Row]:
    def texts(count: int) -> Iterator[str]:
        """Each has two new words, since spaCy would keep every word that it meets."""
        chance = random.Random(0)
        for row in range(count):
            name, thing = ("".join(chance.choices(string.ascii_lowercase, k=9)) for _ in "ab")
            # A row with a link takes twice as long, so only every fourth has one.
            yield f"{name.title()} {thing}ed." if row % 4 else f"{name.title()} sold her {thing}."

    few, many = (gigabytes(predict_command(texts(options.many // part))) for part in (10, 1))
    yield Row(f"Peak memory of `predict` in GB, {options.many:,} rows", many)
    yield Row("The same, over a tenth as many", many / few, 1.1)


def jobs_rows(options: argparse.Namespace) -> Iterator[Row]:
    """These are wall times, so they need two idle cores."""
    texts, seconds = list(islice(cut(alone(sentences_of, options.data, "train"), 100), 2000)), []
    for jobs in ("1", "2"):
        start = time.monotonic()
        predict_command(texts, "--jobs", jobs)
        seconds.append(time.monotonic() - start)
    yield Row("Speed-up of `--jobs 2`, start-up included", seconds[0] / seconds[1])


def training_rows(options: argparse.Namespace) -> Iterator[Row]:
    for system, times in (("soon", 10), ("entity", 3)):
        (once, least), (often, most) = (
            alone(training, options.data, system, n) for n in (1, times)
        )
        yield Row(f"Training `{system}`: CPU seconds for 100,000 tokens", once * 1e5)
        yield Row(f"Time a token on {times} times the corpus, over once", often / once)
        yield Row("Peak memory in GB", least)
        yield Row(f"Peak memory in GB on {times} times the corpus", most)


def main() -> None:
    groups = {"documents": document_rows, "short": short_rows, "start": start_rows}
    groups |= {"book": book_rows, "many": many_rows, "jobs": jobs_rows, "training": training_rows}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a corpus with train and dev splits")
    parser.add_argument("--rows", nargs="+", choices=groups, default=list(groups)[:3])
    parser.add_argument("--models", nargs="+", default=["default", "accurate"], metavar="MODEL")
    parser.add_argument("--book", type=Path, help="a long text, in place of the corpus's texts")
    parser.add_argument("--many", type=int, default=100_000, help="how many rows `many` takes")
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="")
    os.environ.update(PYTHONWARNINGS="ignore")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Measure | Result | Limit |\n| --- | ---: | ---: |")
    missed = []
    for name in options.rows:
        for measure, value, floor in groups[name](options):
            print(f"| {measure} | {value:.2f} | {floor or ''} |", flush=True)
            missed += [measure] if floor and value > floor else []
    if missed:
        sys.exit(f"Over the floor: {'; '.join(missed)}.")


if __name__ == "__main__":
    main()
