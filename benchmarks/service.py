"""What reading the prose adds to a resolver's time, and its memory over many texts.

usage: service.py time FILE...          the share of `predict` that finding the prose takes
       service.py memory MODEL TEXTS    resident memory, with two new words in each text
"""

import random
import string
import sys
import time
from pathlib import Path

import psutil

import corefkit
from corefkit.resolver.request import make_request
from corefkit.syntax.pipeline import load_pipeline
from corefkit.syntax.text import tokenise


def seconds(work, text):
    """The least CPU time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work(text)
        times.append(time.process_time() - start)
    return min(times)


def time_shares(files):
    resolver = corefkit.load()
    for file in files:
        text = Path(file).read_text(encoding="utf-8")
        tokenising = seconds(lambda text: tokenise(load_pipeline(), text), text)
        added = seconds(make_request, text) - tokenising
        print(f"{added / seconds(resolver.predict, text):6.1%}  {file}")


def memory(model, count):
    generator = random.Random(0)

    def texts():
        for _ in range(count):
            name, thing = ("".join(generator.choices(string.ascii_lowercase, k=9)) for _ in "ab")
            yield f"Ada {name.title()} sold her {thing}."

    for done, _ in enumerate(corefkit.load(model).pipe(texts()), 1):
        if done % (count // 10) == 0:
            megabytes = psutil.Process().memory_info().rss / 2**20
            print(f"{done:9,} texts {megabytes:7.1f} MB", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["time", *files]:
            time_shares(files)
        case ["memory", model, count]:
            memory(model, int(count))
        case _:
            sys.exit(__doc__)
