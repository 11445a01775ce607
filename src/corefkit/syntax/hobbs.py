"""Hobbs's (1978) search of parse trees for a pronoun's antecedent."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from corefkit.syntax.trees import Node


class Proposal(NamedTuple):
    node: Node
    step: str


BELOW = "left of the path, below the first NP or S"
ENCLOSING = "an enclosing NP"
LEFT = "left of the path, below a higher NP or S"
RIGHT = "right of the path, below a higher S"
EARLIER = "an earlier sentence"


class HobbsSearch:
    """The search over one document's trees."""

    def __init__(self, trees: Sequence[Node]) -> None:
        self.noun_phrases = [
            [node for node in tree.breadth_first() if node.is_np] for tree in trees
        ]
        """Each sentence's NPs, breadth-first and left to right."""

    def proposals(self, start: Node, sentence: int) -> Iterator[Proposal]:
        """The NPs that may be the antecedent of `start`, the likeliest first."""
        path = [start]
        if _climb(path):
            for node in _left_of(path):
                if _has_np_or_s_below(path[-1], node):
                    yield Proposal(node, BELOW)
        while _climb(path):
            top = path[-1]
            if top.is_np and not path[-2].in_nominal:
                yield Proposal(top, ENCLOSING)
            for node in _left_of(path):
                yield Proposal(node, LEFT)
            if not top.is_np:
                for node in _right_of(path):
                    yield Proposal(node, RIGHT)
        for earlier in range(sentence - 1, -1, -1):
            for node in self.noun_phrases[earlier]:
                yield Proposal(node, EARLIER)


def _climb(path: list[Node]) -> bool:
    """Replace the path with the stretch from its top to the next NP or S, if there is one."""
    del path[:-1]
    while (parent := path[-1].parent) is not None:
        path.append(parent)
        if parent.is_np_or_s:
            return True
    return False


def _left_of(path: list[Node]) -> Iterator[Node]:
    """NPs left of the path, breadth-first. What lies below its foot was searched already."""
    step_down = dict(zip(path[1:], path, strict=False))
    queue = [path[-1]]
    for node in queue:
        if node in step_down:
            queue += node.children[: node.children.index(step_down[node]) + 1]
        elif node is not path[0]:
            if node.is_np:
                yield node
            queue += node.children


def _right_of(path: list[Node]) -> Iterator[Node]:
    """NPs right of the path, breadth-first, never going below an NP or S."""
    step_down = dict(zip(path[1:], path, strict=False))
    queue = [path[-1]]
    for node in queue:
        if node in step_down:
            queue += node.children[node.children.index(step_down[node]) :]
        elif not node.is_np_or_s:
            queue += node.children
        elif node.is_np and node is not path[0]:
            yield node


def _has_np_or_s_below(top: Node, node: Node) -> bool:
    """Whether another NP or S lies between the node and the top."""
    between = node.parent
    while between is not None and between is not top:
        if between.is_np_or_s:
            return True
        between = between.parent
    return False
