"""Constituency trees, and Hobbs's (1978) search of them for a pronoun's antecedent.

A tree is read from brackets, or projected from dependencies. Nothing here recurses.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from corefkit.errors import InputError
from corefkit.syntax.tokens import Tokens

_BRACKET = re.compile(r"\(\s*([^\s()]+)\s+([^\s()]+)\s*\)|\(\s*([^\s()]*)|(\))|[^\s()]+")
_ESCAPED = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_NOMINALS = ("Nom", "Nominal", "NOM", "NML", "NX")
_TEXTBOOK_TAGS = {
    label: tag
    for tag, labels in {
        "NN": "noun n",
        "NNP": "propernoun proper-noun propn pn name",
        "PRP": "pronoun pron pro",
        "DT": "det determiner art article",
        "JJ": "adj adjective",
        "VB": "verb v aux",
        "IN": "preposition prep p",
        "CC": "conj conjunction",
    }.items()
    for label in labels.split()
}
_POSSESSIVE = ("POS", "PRP$")
_PARSE_BIT = re.compile(r"\(([^()*]*)|(\*)|(\))")
_CLAUSES = frozenset(["S", "SQ", "SINV", "SBARQ"])
_NOUN_MODIFIERS = frozenset(["compound", "det", "predet", "nummod", "amod", "quantmod", "case"])
_SUBJECTS = frozenset(["nsubj", "nsubjpass", "csubj", "csubjpass", "expl"])
ARGUMENTS = frozenset(["nsubj", "nsubjpass", "dobj", "pobj", "dative", "attr", "poss", "oprd"])
BELOW = "left of the path, below the first NP or S"
ENCLOSING = "an enclosing NP"
LEFT = "left of the path, below a higher NP or S"
RIGHT = "right of the path, below a higher S"
EARLIER = "an earlier sentence"


@dataclass(eq=False, slots=True)
class Node:
    """A phrase. Words are not nodes: `start` and `end` say which ones it covers."""

    label: str
    start: int
    end: int = 0
    parent: "Node | None" = field(default=None, repr=False)
    children: list["Node"] = field(default_factory=list, repr=False)
    in_nominal: bool = False
    """It holds its parent's head noun, or is that noun's complement."""

    @property
    def is_np(self) -> bool:
        return self.label == "NP"

    @property
    def is_np_or_s(self) -> bool:
        return self.label == "NP" or self.label in _CLAUSES

    def adopt(self, child: "Node") -> "Node":
        child.parent = self
        self.children.append(child)
        return child

    def breadth_first(self) -> list["Node"]:
        nodes = [self]
        for node in nodes:
            nodes.extend(node.children)
        return nodes


@dataclass(frozen=True)
class BracketedText:
    """Sentences given as Penn Treebank brackets, in the columns that a CoNLL file would have."""

    words: list[str]
    tags: list[str]
    parse_bits: list[str]
    sentence_starts: list[int]

    @property
    def trees(self) -> list[Node]:
        return [
            tree_from_bits(self.parse_bits, self.words, self.tags, start, end)
            for start, end in pairwise([*self.sentence_starts, len(self.words)])
        ]


def read_brackets(text: str, source: str = "trees") -> BracketedText:
    """Read one tree after another, such as `(S (NP (PRP It)) (VP (VBZ works)))`.

    Traces, tagged `-NONE-`, are left out with the phrases that hold nothing else.
    """

    def refusal(offset: int, problem: str) -> InputError:
        remedy = "Write each word as (TAG word), inside brackets that balance."
        return InputError(source, text.count("\n", 0, offset) + 1, f"{problem}. {remedy}")

    read = BracketedText([], [], [], [])
    wordless: list[str] = []  # The open phrases that have no word yet.
    depth = tree_offset = 0
    for found in _BRACKET.finditer(text):
        tag, word, label, closing = found.groups()
        if label is not None:
            tree_offset = tree_offset if depth else found.start()
            wordless.append(label)
            depth += 1
        elif not (depth and (tag or closing)):
            raise refusal(found.start(), f"there is a stray {found.group()[:40]!r}")
        elif closing:
            depth -= 1
            if wordless:
                wordless.pop()
            else:
                read.parse_bits[-1] += ")"
        elif tag != "-NONE-":
            if len(wordless) == depth:
                read.sentence_starts.append(len(read.words))
            read.words.append(_ESCAPED.get(word, word))
            read.tags.append(tag)
            read.parse_bits.append("".join(f"({label}" for label in wordless) + "*")
            wordless.clear()
    if depth:
        raise refusal(tree_offset, f"the tree that starts here has {depth} unclosed bracket(s)")
    return read


def penn_tag(label: str, guess: str) -> str:
    """The Penn tag for a word's label in a tree, given a tagger's guess.

    A textbook's `Noun` or `Pronoun` says less than a Penn tag, so the guess supplies the number or
    the case where it agrees with the label.
    """
    tag = _TEXTBOOK_TAGS.get(label.lower())
    if tag is None:
        return label if label.isupper() or not label.isalpha() else guess
    finer = (tag + "S", "PRP$") if tag in ("PRP", "DT") else (tag + "S",)
    return guess if guess in finer else tag


def head_word(phrase: Node, tags: Sequence[str]) -> int:
    """An NP's head by its tree alone: its own last noun, else the head of its first nominal."""
    while True:
        covered = {word for child in phrase.children for word in range(child.start, child.end)}
        own = [word for word in range(phrase.start, phrase.end) if word not in covered]
        nouns = [word for word in own if tags[word].startswith(("NN", "PRP"))]
        inner = [child for child in phrase.children if child.is_np or child.label in _NOMINALS]
        inner = [child for child in inner if tags[child.end - 1] not in _POSSESSIVE] or inner
        if nouns or not inner:
            return (nouns or own or [phrase.start])[-1]
        phrase = inner[0]


def sentence_trees(tokens: Tokens) -> list[Node]:
    """One tree a sentence: the file's if they were asked for, else projected from the parse."""
    bits = tokens.parse_bits
    if bits is None:
        return [_project(tokens, start, end) for start, end in tokens.sentence_spans]
    return [
        tree_from_bits(bits, tokens.words, tokens.tags, start, end)
        for start, end in tokens.sentence_spans
    ]


def tree_from_bits(
    bits: Sequence[str], words: Sequence[str], tags: Sequence[str], start: int, end: int
) -> Node:
    node = root = Node("TOP", start, end)
    for position in range(start, end):
        for label, word, closing in _PARSE_BIT.findall(bits[position]):
            if word:
                if tags[position] == "PRP$":  # Penn trees give a possessive pronoun no NP.
                    node.adopt(Node("NP", position, position + 1))
            elif not closing:
                node = node.adopt(Node(re.split("[-=]", label)[0], position, end))
            elif node.parent:
                node.end, node = position + 1, node.parent
    for phrase in root.breadth_first():
        for child in phrase.children if phrase.is_np else ():
            child.in_nominal = (
                child.label in _NOMINALS
                or (child.is_np and child.start == phrase.start)
                or (child.is_np and tags[child.end - 1] in _POSSESSIVE)
                or (child.label == "PP" and words[child.start].lower() == "of")
            )
    return root


def heads_noun_phrase(tokens: Tokens, word: int) -> bool:
    tag, dep = tokens.tags[word], tokens.deps[word]
    if tag.startswith(("NN", "PRP")):
        return dep not in _NOUN_MODIFIERS
    return dep in ARGUMENTS and not tag.startswith(("V", "W"))


def _project(tokens: Tokens, start: int, end: int) -> Node:
    """Each word becomes a phrase over its subtree: an NP, an S with a VP inside, or a PP."""
    tags, deps, left, right = tokens.tags, tokens.deps, tokens.left, tokens.right
    root = Node("TOP", start, end)
    pending = [(word, root) for word in range(start, end) if tokens.heads[word] == word]
    for word, parent in pending:
        children = tokens.children[word]
        if heads_noun_phrase(tokens, word):
            node = parent.adopt(Node("NP", left[word], right[word]))
            node.in_nominal = deps[word] in ("poss", "conj")
            joint = next((at for at in children if at > word and deps[at] in ("cc", "conj")), None)
            first = node
            if joint is not None:
                first = node.adopt(Node("NP", left[word], left[joint], in_nominal=True))
            pending += [(at, first if at < (joint or end) else node) for at in children]
        elif tags[word].startswith(("V", "MD")) and deps[word] not in ("aux", "auxpass", "amod"):
            subject = next((at for at in children if at < word and deps[at] in _SUBJECTS), -1)
            # A conjoined verb with no subject of its own is part of the clause before it.
            label = "VP" if subject < 0 and deps[word] == "conj" else "S"
            node = parent.adopt(Node(label, left[word], right[word]))
            verb_start = right[subject] if subject >= 0 else left[word]
            verb_phrase = node.adopt(Node("VP", verb_start, right[word]))
            for at in children:
                own_clause = deps[at] == "conj" and tokens.child(at, *_SUBJECTS) is not None
                pending.append((at, node if at <= subject or own_clause else verb_phrase))
        elif children:
            label = "PP" if tags[word] in ("IN", "TO") else "XP"
            node = parent.adopt(Node(label, left[word], right[word]))
            node.in_nominal = tokens.lower[word] == "of"
            pending += [(at, node) for at in children]
    for node in root.breadth_first():
        if len(node.children) > 1:
            node.children.sort(key=lambda child: child.start)
    return root


class Proposal(NamedTuple):
    node: Node
    step: str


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
