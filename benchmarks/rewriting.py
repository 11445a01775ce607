"""How often the resolved text puts the right name in a pronoun's place, and how sure it is.

An edit is right if the phrase that gave the name has the head of a mention of the pronoun's gold
chain, or the same words. Recall is over the forms of he, she, it and they whose gold chain has a
name or a description. The model gets the corpus's words and sentences, but no genre.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import corefkit
from corefkit.english.lexicon import words
from corefkit.rewriting import calibration
from corefkit.rewriting.calibration import Example
from corefkit.rewriting.probabilities import in_force
from corefkit.syntax.text import with_text

PRONOUNS = words("he him his she her hers it its they them their theirs")
NAMELESS = PRONOUNS | words("this that i you we")
EDGES = np.array([0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1])

Outcomes = tuple[np.ndarray, np.ndarray]
"""Each edit's probability, and whether it is right."""


def wanted(key: corefkit.Document) -> int:
    chains = ([" ".join(key.words[a:b]).lower() for a, b in chain] for chain in key.chains)
    return sum(one in PRONOUNS for chain in chains if set(chain) - NAMELESS for one in chain)


def left_out(by_genre: dict[str, list[Example]]) -> list[Outcomes]:
    """Each genre's edits, with probabilities from a calibration on the other genres."""
    refitted = []
    for genre, own in by_genre.items():
        others = [one for other in by_genre.keys() - {genre} for one in by_genre[other]]
        if not (weights := calibration.fit(others)):
            return []
        refitted.append(calibration.outcomes(own, weights))
    return refitted


def reliability(chances: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each bin that has edits: their mean probability, the share right, and their number."""
    bins = np.digitize(chances, EDGES[1:-1])
    chosen = (bins == one for one in np.unique(bins))
    return np.array([(chances[at].mean(), right[at].mean(), at.sum()) for at in chosen])


def report(title: str, parts: list[Outcomes], total: int, usual: float, aim: float) -> np.ndarray:
    chances, right = (np.concatenate(column) for column in zip(*parts, strict=True))
    chosen = calibration.threshold_for(aim, chances, right)
    curve = reliability(chances, right)
    error = np.average(abs(curve[:, 0] - curve[:, 1]), weights=curve[:, 2])
    print(f"\n{title}: expected calibration error {error:.3f}\n")
    print(f"The model's threshold is {usual:g}. A precision of {aim:g} needs {chosen:g}.\n")
    print("| Threshold | Edits | Precision | Recall |\n| ---: | ---: | ---: | ---: |")
    for least in sorted({0, usual, chosen, 0.5, 0.6, 0.7, 0.8, 0.9}):
        made = right[chances >= least]
        precision, recall = 100 * made.sum() / max(len(made), 1), 100 * made.sum() / total
        print(f"| {least:g} | {len(made)} | {precision:.1f} | {recall:.1f} |")
    return curve


def plot(curves: dict[str, np.ndarray], out: Path) -> None:
    figure = Figure(figsize=(5, 4.6), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="#767676", linewidth=0.8, label="Perfect calibration")
    for (label, curve), marker in zip(curves.items(), "osD^", strict=False):
        stated, share, count = curve.T
        spread = np.sqrt(share * (1 - share) / count)
        axes.errorbar(stated, share, spread, marker=marker, capsize=2, linewidth=1.2, label=label)
    axes.set(xlabel="The edits' probability", ylabel="Share that are right, ± standard error")
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(out, dpi=120)


def page_cost(resolver: corefkit.Resolver, keys: list[corefkit.Document]) -> float:
    """The time to resolve, explain and draw a text, over the time for `predict`.

    A result does all three when asked for its page, just as `--to html` does.
    """
    texts = [with_text(key).text or "" for key in keys]
    resolver.predict(texts[0]).to_html()
    start = time.process_time()
    results = [resolver.predict(text) for text in texts]
    predicted = time.process_time()
    for result in results:
        result.html_section()
    return (time.process_time() - predicted) / (predicted - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--split", action="append", help="dev unless given; may be repeated")
    parser.add_argument("--model", default="default")
    parser.add_argument("--precision", type=float, default=0.9, help="to find a threshold for")
    parser.add_argument("--plot", type=Path, help="where to draw the reliability curves")
    parser.add_argument("--pages", action="store_true", help="also time the viewer's pages")
    options = parser.parse_args()
    resolver, curves = corefkit.load(options.model), {}
    for split in options.split or ["dev"]:
        keys = list(corefkit.read(options.corpus, split=split))
        by_genre = defaultdict(list)
        resolved = calibration.resolve_as_text(resolver.system, keys)
        for key, (plain, resolution) in zip(keys, resolved, strict=True):
            by_genre[key.genre or key.name] += calibration.examples(plain, resolution)
            weights = in_force(resolver.system.calibration_, resolution)
        total, usual = sum(map(wanted, keys)), weights["threshold"]
        variants = {split: [calibration.outcomes(own, weights) for own in by_genre.values()]}
        if split == "dev" and (refitted := left_out(by_genre)):
            variants["dev, each genre left out"] = refitted
        for title, parts in variants.items():
            heading = f"{title}, {total} pronouns"
            curves[title] = report(heading, parts, total, usual, options.precision)
        if options.pages:
            print(f"\nA page takes {page_cost(resolver, keys):.2f} times a prediction.")
    if options.plot:
        plot(curves, options.plot)


if __name__ == "__main__":
    main()
