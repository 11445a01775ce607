"""Columns for where a mention stands and how salient it is, and Hobbs's order of antecedents."""

from itertools import islice

import numpy as np

from corefkit.english.lexicon import column, words
from corefkit.mentions import Word
from corefkit.mentions.categories import Animacy, Gender, Number, Role, SemanticClass, among
from corefkit.mentions.table import Mentions, padded
from corefkit.syntax.tokens import Tokens
from corefkit.syntax.trees import HobbsSearch, Node, sentence_trees

_HOBBS_PROPOSALS = 20
"""The search stops after this many proposals."""

_ROLES = {
    "nsubj": Role.SUBJECT,
    "nsubjpass": Role.SUBJECT,
    "dobj": Role.OBJECT,
    "dative": Role.INDIRECT_OBJECT,
    "poss": Role.POSSESSOR,
    "pobj": Role.OBLIQUE,
    "attr": Role.PREDICATE,
    "oprd": Role.PREDICATE,
    "appos": Role.APPOSITIVE,
    "compound": Role.MODIFIER,
    "nmod": Role.MODIFIER,
}
_INSIDE_NP = frozenset(["poss", "compound", "nmod", "appos", "conj", "pobj", "prep", "amod"])
_SAME_SUBJECT = words("before after by without while when")
_FARTHEST_CLIMB = 50


def first_conjuncts(mentions: Mentions) -> list[int]:
    """Each head, or the first of the conjuncts that it is one of, which bears their role."""
    return [_first_conjunct(mentions.tokens, head) for head in mentions.heads]


@column(Role)
def role(mentions: Mentions) -> list[Role]:
    """Its grammatical role: subject, object, possessor and so on."""
    deps = mentions.tokens.deps
    return [_ROLES.get(deps[word], Role.OTHER) for word in mentions.once(first_conjuncts)]


@column(np.int32)
def governor(mentions: Mentions) -> list[int]:
    """The position of the word that it is an argument of, looking through a preposition."""
    heads, deps = mentions.tokens.heads, mentions.tokens.deps
    return [
        heads[heads[word]] if deps[word] == "pobj" else heads[word]
        for word in mentions.once(first_conjuncts)
    ]


@column(np.int32)
def clause_subject(mentions: Mentions) -> list[int]:
    """The head of the subject of its clause, understood subjects included, or -1."""
    return [subject_of(mentions.tokens, word) for word in mentions.governor.tolist()]


@column(np.int32)
def maximal_np(mentions: Mentions) -> list[int]:
    """The head of the largest noun phrase that it is part of, within its clause."""
    tokens, tops = mentions.tokens, []
    for head in mentions.heads:
        top = word = head
        for _ in range(_FARTHEST_CLIMB):
            if tokens.deps[word] not in _INSIDE_NP:
                break
            word = tokens.heads[word]
            if tokens.tags[word].startswith(("NN", "PRP", "CD", "DT")):
                top = word
            elif tokens.deps[word] != "prep":
                break
        tops.append(top)
    return tops


@column(np.int32)
def apposed_to(mentions: Mentions) -> list[int]:
    """The head of the phrase that it is in apposition to, or -1."""
    tokens = mentions.tokens
    return [tokens.heads[head] if tokens.deps[head] == "appos" else -1 for head in mentions.heads]


@column(np.int32)
def owner(mentions: Mentions) -> np.ndarray:
    """The row of its possessor, or else of the object of its first preposition, or -1."""
    codes, head = mentions.tokens.codes, mentions.head
    possessor, preposition = codes.child("poss")[head], codes.child("prep")[head]
    word = np.where(possessor >= 0, possessor, codes.child("pobj")[preposition])
    return np.where(word < mentions.end, mentions.rows_of_words[word], -1)


class MentionTrees:
    """A document's trees, with its mentions matched to their NPs."""

    def __init__(self, mentions: Mentions) -> None:
        tokens = mentions.tokens
        self.search = HobbsSearch(sentence_trees(tokens))
        self.row_of_node: dict[Node, int] = {}
        self.node_of_row: dict[int, Node] = {}
        widest_of_head = {head: row for row, head in reversed(list(enumerate(mentions.heads)))}
        for node in (node for nodes in self.search.noun_phrases for node in nodes):
            row = mentions.row_of_span.get((node.start, node.end))
            if row is None and node.start < node.end:
                head = tokens.head_of(node.start, node.end)
                conjunct = tokens.child(head, "conj")
                joined = conjunct is not None and conjunct < node.end
                row = (widest_of_head if joined else mentions.row_of_head).get(head)
            if row is not None:
                self.row_of_node[node] = row
                self.node_of_row.setdefault(row, node)


@column(np.int32)
def hobbs_order(mentions: Mentions) -> np.ndarray:
    """The mentions that Hobbs's search proposes for it, as rows counted from 1, then zeros."""
    trees = mentions.once(MentionTrees)
    orders = []
    for row, sentence in enumerate(mentions.sentence.tolist()):
        node = trees.node_of_row.get(row)
        proposals = trees.search.proposals(node, sentence) if node else iter(())
        rows = (trees.row_of_node.get(found.node, row) for found in islice(proposals, 30))
        orders.append([other + 1 for other in dict.fromkeys(rows) if other != row])
    return padded(orders, _HOBBS_PROPOSALS)


def _first_conjunct(tokens: Tokens, word: int) -> int:
    for _ in range(_FARTHEST_CLIMB):
        if tokens.deps[word] != "conj":
            break
        word = tokens.heads[word]
    return word


def subject_of(tokens: Tokens, verb: int) -> int:
    """The head of a verb's subject, which may be understood from a clause above it, or -1."""
    for _ in range(_FARTHEST_CLIMB):
        if (subject := tokens.child(verb, "nsubj", "nsubjpass")) is not None:
            return subject
        dep, above = tokens.deps[verb], tokens.heads[verb]
        if dep == "xcomp" and (controller := tokens.child(above, "dobj")) is not None:
            return controller  # In "asked Bo to help", Bo helps.
        if dep == "pcomp" and tokens.lower[above] in _SAME_SUBJECT:
            above = tokens.heads[above]  # In "Ada washes apples before selling them", Ada sells.
        elif dep not in ("xcomp", "conj", "acomp", "advcl"):
            break
        verb = above
    return -1


@column(np.int8)
def agreement_class(mentions: Mentions) -> np.ndarray:
    """Its column in `could_be`: its pronoun, or else its semantic class."""
    return np.where(mentions.is_pronoun, mentions.pronoun, len(Word) + mentions.semantic_class)


@column(bool)
def could_be(mentions: Mentions) -> np.ndarray:
    """For each pronoun and then each semantic class, whether such a mention could refer to it."""
    word, third = mentions.pronoun, mentions.person == 3
    one = third & (mentions.number != Number.PLURAL)
    many = third & (mentions.number != Number.SINGULAR)
    being, thing = mentions.animacy != Animacy.INANIMATE, mentions.animacy != Animacy.ANIMATE
    fits = dict.fromkeys(Word, many) | {
        Word.HE: one & being & among(mentions.gender, Gender.UNKNOWN, Gender.MALE),
        Word.SHE: one & being & among(mentions.gender, Gender.UNKNOWN, Gender.FEMALE),
        **dict.fromkeys((Word.IT, Word.THIS, Word.THAT), one & thing),
        **{own: word == own for own in (Word.I, Word.WE, Word.YOU)},
    }
    classes = [(mentions.semantic_class == kind) & third for kind in SemanticClass]
    return np.column_stack([*fits.values(), *classes])
