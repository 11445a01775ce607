"""Which mention of the key each mention of a response stands for, as the CorefUD scorer decides."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from functools import cached_property
from typing import Any

import numpy as np

from corefkit.document import AnyMention, Document, Node, NodeMention, Span
from corefkit.errors import CorefkitError
from corefkit.formats.conllu import head_of
from corefkit.scoring.metrics import AnyChains, aligned_cells, distinct_chains
from corefkit.scoring.pairing import Pair

Nodes = dict[AnyMention, tuple[Node, ...]]
Parser = Callable[[Document], Callable[[int, int], int]]
"""Parses a document, and gives a function from a span's start and end to its head word."""


class Heads:
    """The head word of a pair's mentions, counted in the key's words."""

    def __init__(self, pair: Pair, parser: Parser) -> None:
        self.pair, self.parser = pair, parser

    def in_key(self, span: Span) -> int:
        key = self.pair.key
        if key.heads and span in key.heads:
            return key.heads[span]
        if span[1] - span[0] == 1:
            return span[0]
        return head_of(range(*span), key.governors) if key.governors else self._parsed(*span)

    def in_response(self, span: Span) -> int:
        """The response's own heads count only if the key has heads, since conventions differ."""
        head = (self.pair.response.heads or {}).get(span) if self.pair.key.heads else None
        if head is None:
            return self.in_key(self.pair.in_key(span))
        return self.pair.in_key((head, head + 1))[0]

    @cached_property
    def _parsed(self) -> Callable[[int, int], int]:
        return self.parser(self.pair.key)


def match_mentions(pair: Pair, match: str, parser: Parser) -> dict[Span, Span]:
    """The key's span for each span of the response that has one. No key span is given twice."""
    return _Matcher(pair, match, parser).matches(pair.key.chains, pair.response.chains, 1)


def matched_chains(pair: Pair, match: str, parser: Parser, smallest_chain: int) -> list[list[Any]]:
    """The response in the key's mentions. One that matches nothing is marked, so it equals none."""
    key, response = pair.key.whole_chains, pair.response.whole_chains
    matched = _Matcher(pair, match, parser).matches(key, response, smallest_chain)
    return [[matched.get(one, ("unmatched", one)) for one in chain] for chain in response]


def check_match(match: str) -> None:
    if match not in ("exact", "head", "partial"):
        raise CorefkitError(f"match must be 'exact', 'head' or 'partial', not {match!r}.")


class _Matcher:
    """Compares mentions by their nodes, which count the key's words on both sides."""

    def __init__(self, pair: Pair, match: str, parser: Parser) -> None:
        check_match(match)
        self.pair, self.match, self.heads = pair, match, Heads(pair, parser)

    def matches(self, key: AnyChains, response: AnyChains, smallest_chain: int) -> dict[Any, Any]:
        """Zeros are paired first, then equal mentions, and then the rest by their overlap."""
        sides = self.pair.key, self.pair.response
        mentions = (one for chain in (*key, *response) for one in chain)
        if any(side.empty_nodes for side in sides) or NodeMention in map(type, mentions):
            gold = _in_order(key, smallest_chain, self.pair.key.nodes_of)
            found = _in_order(response, smallest_chain, self._response_nodes)
        else:  # Where there are only words, spans compare as their nodes do, and far faster.
            gold = _in_order(key, smallest_chain, tuple)
            found = _in_order(response, smallest_chain, self.pair.in_key)
        matched = self._zeros(gold, found)
        twins: dict[object, list[AnyMention]] = defaultdict(list)
        for one in _without(gold, matched.values()):
            twins[gold[one]].append(one)
        for one in _without(found, [*matched, *self.pair.cut]):
            for twin in twins.get(found[one], []):
                if self.match != "head" or self._head(twin) == self._response_head(one):
                    matched[one] = twin
                    twins[found[one]].remove(twin)
                    break
        if self.match == "exact":
            return matched
        return matched | self._by_overlap(
            {one: self.pair.key.nodes_of(one) for one in _without(gold, matched.values())},
            {one: self._response_nodes(one) for one in _without(found, matched)},
        )

    def _zeros(self, gold: Nodes, found: Nodes) -> dict[AnyMention, AnyMention]:
        """A system may put an empty node anywhere, so zeros go by what they depend on."""
        key, response = _zeros_in(gold, self.pair.key), _zeros_in(found, self.pair.response)
        under: dict[Node, set[AnyMention]] = defaultdict(set)
        for zero, arcs in key.items():
            for parent, _ in arcs:
                under[parent].add(zero)
        scores = {}
        for zero, own_arcs in response.items():
            arcs = frozenset((self._moved(parent)[0], label) for parent, label in own_arcs)
            for other in {other for parent, _ in arcs for other in under[parent]}:
                parents = ({parent for parent, _ in side} for side in (arcs, key[other]))
                # The CorefUD scorer counts a parent with its relation ten times a parent alone.
                scores[other, zero] = 10 * _dice(arcs, key[other]) + _dice(*parents)
        return _best_pairs(list(key), list(response), scores)

    def _by_overlap(self, gold: Nodes, found: Nodes) -> dict[AnyMention, AnyMention]:
        """Pair mentions one to one, so that they cover the most of the key's mentions."""
        headed_by: dict[Node, list[AnyMention]] = defaultdict(list)
        for one in gold:
            headed_by[self._head(one)].append(one)
        shares = {}
        for one, nodes in found.items():
            # A partial match holds the key's head anywhere, and stays inside the key's mention.
            heads = [self._response_head(one)] if self.match == "head" else nodes
            for other in (other for head in heads for other in headed_by.get(head, [])):
                shared = len({*nodes}.intersection(gold[other]))
                if self.match == "head" or shared == len(nodes):
                    shares[other, one] = shared / len(gold[other])
        return _best_pairs(list(gold), list(found), shares)

    def _moved(self, node: Node) -> list[Node]:
        """The key's nodes for one of the response's."""
        start, end = self.pair.in_key((node[0], node[0] + 1))
        if node[1]:
            return [(start if node[1] < 0 else end - 1, node[1])]
        return [(word, 0) for word in range(start, end)]

    def _response_nodes(self, mention: AnyMention) -> tuple[Node, ...]:
        # A format with no empty nodes cannot say whether a span holds them, so it is taken to.
        if not (isinstance(mention, NodeMention) or self.pair.response.empty_nodes):
            return self.pair.key.nodes_of(self.pair.in_key(mention))
        nodes = self.pair.response.nodes_of(mention)
        return tuple(sorted({moved for node in nodes for moved in self._moved(node)}))

    def _head(self, mention: AnyMention) -> Node:
        if isinstance(mention, NodeMention):
            return mention.head or self._head(mention.span)
        return self.heads.in_key(mention), 0

    def _response_head(self, mention: AnyMention) -> Node:
        if not isinstance(mention, NodeMention):
            return self.heads.in_response(mention), 0
        return self._moved(mention.head)[0] if mention.head else self._response_head(mention.span)


def _zeros_in(mentions: Nodes, document: Document) -> dict[AnyMention, Set[tuple[Node, str]]]:
    """The mentions that an empty node heads, each with that node's dependencies."""
    arcs: dict[Any, Any] = {empty.node: empty.dependencies for empty in document.empty_nodes}
    whole = (one for one in mentions if isinstance(one, NodeMention))
    return {one: arcs[one.head] for one in whole if one.head in arcs}


def _in_order(chains: AnyChains, smallest_chain: int, extent: Callable[[Any], Any]) -> Nodes:
    """What each mention that is scored covers, in the order of the text."""
    found = [(one, extent(one)) for c in distinct_chains(chains, smallest_chain) for one in c]
    return dict(sorted(found, key=lambda item: (item[1][0], item[1][-1], len(item[1]))))


def _without(mentions: Nodes, taken: Iterable[AnyMention]) -> list[AnyMention]:
    taken = set(taken)
    return [one for one in mentions if one not in taken]


def _dice(first: Set[Any], second: Set[Any]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))


def _best_pairs(gold: list[Any], found: list[Any], scores: dict[Any, float]) -> dict[Any, Any]:
    """The key's mention for each of the response's, in the alignment that scores the most."""
    if not scores:
        return {}
    row_of, column_of = ({one: at for at, one in enumerate(side)} for side in (gold, found))
    rows, columns = np.array([(row_of[other], column_of[one]) for other, one in scores]).T
    chosen = aligned_cells(rows, columns, np.array([*scores.values()]), (len(gold), len(found)))
    return {found[columns[cell]]: gold[rows[cell]] for cell in np.flatnonzero(chosen)}
