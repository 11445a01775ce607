"""How often each system finds the antecedent of a third-person pronoun.

All are judged on the same pronouns: the forms of he, she, it and they that follow another mention
of their gold chain. A link is right if it leads to a mention of that chain, matched by its head.
"""

import argparse
from collections import Counter
from collections.abc import Iterator

import corefkit
from corefkit.english.lexicon import PRONOUNS
from corefkit.mentions.categories import Form
from corefkit.mentions.gold import chain_numbers
from corefkit.systems import System, make_system, open_model

RULE_SYSTEMS = ("hobbs", "centering", "cogniac", "sieve")


def anaphoric_pronouns(document: corefkit.Document) -> set[tuple[int, int]]:
    return {
        (start, end)
        for chain in document.chains
        for start, end in chain[1:]
        if end - start == 1
        and (pronoun := PRONOUNS.get(document.words[start].lower()))
        and pronoun.person == 3
        and pronoun.form != Form.DEMONSTRATIVE
    }


def judged_links(system: System, documents: list[corefkit.Document]) -> Iterator[tuple[str, bool]]:
    """The reason for each link of one of those pronouns, and whether the link is right."""
    for document, resolution in zip(documents, system.resolutions(documents), strict=True):
        wanted = anaphoric_pronouns(document)
        chains = chain_numbers(resolution.mentions, document.chains)
        # Sorted, so that of several links back from one pronoun the nearest is judged.
        for link in {link.anaphor: link for link in sorted(resolution.links)}.values():
            if resolution.mentions.spans[link.anaphor] in wanted:
                yield link.reason, bool(chains[link.anaphor] == chains[link.antecedent])


def row(name: str, right: int, linked: int, total: int) -> str:
    return f"| {name} | {linked} | {100 * right / max(linked, 1):.1f} | {100 * right / total:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--split", default="dev")
    parser.add_argument("--model", action="append", default=[], help="a trained model to add")
    parser.add_argument("--scheme", default="ontonotes", help="for the systems of rules")
    parser.add_argument("--reasons", action="store_true", help="also give each rule's figures")
    options = parser.parse_args()
    documents = corefkit.read(options.corpus, split=options.split)
    total = sum(len(anaphoric_pronouns(document)) for document in documents)
    if not total:
        parser.error(f"{options.corpus} has no third-person pronoun with an antecedent")
    systems = [make_system(name, scheme=options.scheme) for name in RULE_SYSTEMS]
    systems += [open_model(model) for model in options.model]
    print(f"{total} pronouns\n\n| System | Linked | Precision | Accuracy |\n" + "| --- " * 4 + "|")
    for system in systems:
        judged = list(judged_links(system, documents))
        print(row(f"`{system.name}`", sum(right for _, right in judged), len(judged), total))
        if options.reasons and system.name in ("centering", "cogniac"):
            rights = Counter(reason for reason, right in judged if right)
            for reason, linked in Counter(reason for reason, _ in judged).most_common():
                print(row(f"- {reason}", rights[reason], linked, total))


if __name__ == "__main__":
    main()
