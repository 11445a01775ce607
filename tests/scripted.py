"""Results with chains written into the text, for tests that must not depend on a model."""

import re

from corefkit import Resolver
from corefkit.linking.resolution import Resolution
from corefkit.mentions import find_mentions
from corefkit.mentions.arcs import Arc
from corefkit.systems import System


class Scripted(System):
    """Links each given mention to the last one with the same label."""

    name = "scripted"

    def __init__(self, labels, gold_mentions=False, syntax="spacy"):
        self.labels, self.gold_mentions, self.syntax = labels, gold_mentions, syntax

    def resolve(self, tokens):
        mentions, latest, links = find_mentions(tokens), {}, []
        for row, label in enumerate(self.labels):
            if label in latest:
                links.append(Arc(row, latest[label], 1.0, "the test <b>says</b> so"))
            latest[label] = row
        return Resolution(mentions, links)


def scripted(marked, **arguments):
    """The result for a text such as `[Ada]1 sold [her]1 boat.`"""
    text, opened, spans = "", [], []
    for piece in re.split(r"(\[|\]\d)", marked):
        if piece == "[":
            opened.append(len(text))
        elif re.fullmatch(r"\]\d", piece):
            spans.append((opened.pop(), len(text), piece[1]))
        else:
            text += piece
    spans.sort(key=lambda span: (span[0], -span[1]))
    resolver = Resolver(Scripted([label for _, _, label in spans]))
    return resolver.predict(text, char_mentions=[span[:2] for span in spans], **arguments)
