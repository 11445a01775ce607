"""TextTiling against NLTK's and against evenly spaced boundaries.

Documents are shuffled and joined five at a time, and the joins are the right boundaries.
Every sentence is its own paragraph, so that the layout gives nothing away.
"""

import argparse
import random
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from statistics import mean

from nltk.tokenize import TextTilingTokenizer
from spacy.lang.en.stop_words import STOP_WORDS

import corefkit
from corefkit.report.cohesion import plot_cohesion
from corefkit.topics import content_stem, segment, window_diff

DOCUMENTS_IN_A_TEXT = 5


@dataclass
class Case:
    text: str
    word_starts: list[int]
    joins: list[int]
    """The index of the first word of each document but the first."""

    def window_diff(self, boundaries: list[int]) -> float:
        """Takes character offsets, and measures in words."""
        found = [bisect_left(self.word_starts, offset) for offset in boundaries]
        length = len(self.word_starts)
        return window_diff(self.joins, [word for word in found if 0 < word < length], length)


def joined(documents: list[corefkit.Document]) -> Case:
    pieces = [
        word + ("\n\n" if index == len(sentence) else " ")
        for document in documents
        for sentence in document.sentences
        for index, word in enumerate(sentence, 1)
    ]
    return Case(
        "".join(pieces),
        list(accumulate(map(len, pieces[:-1]), initial=0)),
        list(accumulate(len(document.words) for document in documents[:-1])),
    )


def cases(documents: list[corefkit.Document], shuffles: int) -> Iterator[Case]:
    for seed in range(shuffles):
        order = random.Random(seed).sample(documents, len(documents))
        for start in range(0, len(order) - 1, DOCUMENTS_IN_A_TEXT):
            yield joined(order[start : start + DOCUMENTS_IN_A_TEXT])


def evenly_spaced(case: Case) -> list[int]:
    """This baseline alone is told how many boundaries there are."""
    segments = len(case.joins) + 1
    return [case.word_starts[len(case.word_starts) * n // segments] for n in range(1, segments)]


def corefkit_boundaries(case: Case) -> list[int]:
    content_stem.cache_clear()  # The same documents come round again, which would flatter it.
    return segment(case.text).boundaries


def nltk_boundaries(case: Case, width: int) -> list[int]:
    pieces = TextTilingTokenizer(w=width, stopwords=STOP_WORDS).tokenize(case.text)
    return list(accumulate(map(len, pieces[:-1])))


def measure(method: Callable[[Case], list[int]], texts: list[Case]) -> tuple[float, float, float]:
    """The mean WindowDiff, the mean number of boundaries, and the CPU seconds for all texts."""
    started = time.process_time()
    found = [method(case) for case in texts]
    seconds = time.process_time() - started
    return mean(map(Case.window_diff, texts, found)), mean(map(len, found)), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a corpus of long documents, such as data/ontogum")
    parser.add_argument("--split", default="dev")
    parser.add_argument("--shuffles", type=int, default=4)
    # NLTK counts stop words in a pseudo-sentence's width, so it deserves a try with wider ones.
    parser.add_argument("--nltk-widths", type=int, nargs="+", default=[20, 100])
    parser.add_argument("--plot", help="draw the first text's curves into this file")
    options = parser.parse_args()
    try:
        texts = list(cases(corefkit.read(options.corpus, split=options.split), options.shuffles))
    except corefkit.CorefkitError as error:
        parser.error(str(error))
    if not texts:
        parser.error("there must be at least two documents and one shuffle.")

    tilers: dict[str, Callable[[Case], list[int]]] = {
        "corefkit": corefkit_boundaries,
        **{f"NLTK, w={w}": partial(nltk_boundaries, width=w) for w in options.nltk_widths},
    }
    baselines = {"Evenly spaced": evenly_spaced, "No boundaries": lambda case: []}
    results = {name: measure(method, texts) for name, method in (tilers | baselines).items()}
    print(f"{len(texts)} texts of {mean(len(case.word_starts) for case in texts):,.0f} tokens")
    print(f"{'Method':<16}{'WindowDiff':>11}{'Boundaries':>12}{'CPU time':>10}")
    for name, (error_rate, boundaries, seconds) in results.items():
        ratio = f"{seconds / results['corefkit'][2]:.1f}x" if name in tilers else ""
        print(f"{name:<16}{error_rate:11.3f}{boundaries:12.1f}{ratio:>10}")
    if options.plot:
        plot_cohesion(segment(texts[0].text), options.plot)


if __name__ == "__main__":
    main()
