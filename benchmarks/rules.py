"""How often the gold chains of a corpus's dev split obey the entity linker's rules.

A hard rule is judged on every pair of annotated mentions that it keeps apart, and a linking rule
on its links between annotated mentions. The mentions are those that the model finds.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

import corefkit
from corefkit.english import aliases, speakers
from corefkit.linking.constraints import Mark, Values, constraints_for
from corefkit.mentions import Mentions
from corefkit.mentions.gold import chain_numbers
from corefkit.systems import open_model

LINKING_RULES = {
    "one person's names": aliases.person_links,
    "a shared name": lambda mentions: [
        one[0] for one in aliases.shared_name_links(mentions) if one
    ],
    "one thing's names": aliases.thing_links,
    "defined terms": aliases.term_links,
    "given speakers and the narrator": speakers.speaker_links,
}


def kept_apart(marks: Iterable[Mark], gold: list[int]) -> Counter[bool]:
    """How many of the pairs that these marks keep apart are apart in the gold chains, or not."""
    by_question: dict[int, Counter[tuple[int, Values]]] = defaultdict(Counter)
    for row, question, values in marks:
        if gold[row] >= 0:
            by_question[question][gold[row], values] += 1
    verdicts = Counter[bool]()
    for counts in by_question.values():
        for (chain, values), (other, theirs) in combinations(counts, 2):
            if values.isdisjoint(theirs):
                verdicts[chain != other] += counts[chain, values] * counts[other, theirs]
    return verdicts


def judged(mentions: Mentions, gold: list[int]) -> Iterator[tuple[str, Counter[bool]]]:
    for rule in constraints_for(mentions):
        yield f"Apart: {rule.name}", kept_apart(rule.marks(mentions), gold)
    for name, links in LINKING_RULES.items():
        chains = [(gold[link.antecedent], gold[link.anaphor]) for link in links(mentions)]
        yield f"Linked: {name}", Counter(i == j for i, j in chains if min(i, j) >= 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    documents = corefkit.read(arguments.corpus, split="dev")
    totals: dict[str, Counter[bool]] = defaultdict(Counter)
    resolutions = open_model(arguments.model).resolutions(documents)
    for document, resolution in zip(documents, resolutions, strict=True):
        gold = chain_numbers(resolution.mentions, document.chains).tolist()
        for name, verdicts in judged(resolution.mentions, gold):
            totals[name] += verdicts
    print("| Rule | Pairs | Precision |\n| --- | ---: | ---: |")
    for name, verdicts in totals.items():
        if pairs := verdicts.total():
            print(f"| {name} | {pairs:,} | {100 * verdicts[True] / pairs:.1f} |")


if __name__ == "__main__":
    main()
