"""Columns for where a mention stands in the tree, and Hobbs's order of antecedents."""

from collections import defaultdict
from itertools import chain, islice

import numpy as np

from corefkit.mentions import Role
from corefkit.mentions.table import Mentions, padded
from corefkit.syntax.tokens import Tokens
from corefkit.universal.detect import path_up
from corefkit.universal.form import column, has_type, heads

_HOBBS_PROPOSALS = 20
_ROLES = {
    "nsubj": Role.SUBJECT,
    "dislocated": Role.SUBJECT,  # A topic, in Korean and Japanese.
    "obj": Role.OBJECT,
    "iobj": Role.INDIRECT_OBJECT,
    "obl": Role.OBLIQUE,
    "xcomp": Role.PREDICATE,
    "appos": Role.APPOSITIVE,
    **dict.fromkeys(["nmod", "compound", "det", "amod"], Role.MODIFIER),
}


def _climb(tokens: Tokens, word: int, *deps: str) -> int:
    """The nearest word on its path that has none of these relations."""
    return next((one for one in path_up(tokens, word) if tokens.deps[one] not in deps), word)


@column(Role)
def role(mentions: Mentions) -> list[Role]:
    """Its grammatical role: subject, object, possessor and so on."""
    tokens, roles = mentions.tokens, []
    for (start, end, word), head in zip(mentions.found, mentions.once(heads), strict=True):
        relation = tokens.deps[_climb(tokens, word, "conj")] if start < end else head.relation
        own = _ROLES.get(relation, Role.OTHER)
        if "Rel" in head.features.get("PronType", ""):
            own = Role.APPOSITIVE  # Some corpora never mark these, which a role lets a model learn.
        elif start < end and tokens.child(word, "cop") is not None:
            own = Role.PREDICATE
        elif own == Role.MODIFIER and (
            "Poss" in head.features or head.features.get("Case") == "Gen"
        ):
            own = Role.POSSESSOR
        roles.append(own)
    return roles


@column(np.int32)
def governor(mentions: Mentions) -> list[int]:
    """The position of the word that it is an argument of. A predicate and a zero have their own."""
    tokens = mentions.tokens
    return [
        head
        if start == end or role == Role.PREDICATE
        else tokens.heads[_climb(tokens, head, "conj")]
        for (start, end, head), role in zip(mentions.found, mentions.role.tolist(), strict=True)
    ]


def _subjects(mentions: Mentions) -> dict[int, int]:
    """For each word that has a subject, that subject's row."""
    rows = np.flatnonzero(mentions.role == Role.SUBJECT)[::-1]
    subjects = dict(zip(mentions.governor[rows].tolist(), rows.tolist(), strict=True))
    # A relative clause with no other subject is about its noun.
    above, row_of = mentions.tokens.heads, mentions.row_of_head
    clauses = (word for word, dep in enumerate(mentions.tokens.deps) if dep == "acl")
    return {word: row_of[above[word]] for word in clauses if above[word] in row_of} | subjects


@column(np.int32)
def clause_subject(mentions: Mentions) -> list[int]:
    """The head of the subject of its clause, or else of the nearest clause above it, or -1."""
    tokens, subjects = mentions.tokens, mentions.once(_subjects)
    rows = (
        next((subjects[word] for word in path_up(tokens, start) if word in subjects), None)
        for start in mentions.governor.tolist()
    )
    return [-1 if row is None else mentions.heads[row] for row in rows]


@column(np.int32)
def maximal_np(mentions: Mentions) -> list[int]:
    """The head of the largest noun phrase that it is part of, within its clause."""
    inside = ("nmod", "compound", "det", "amod", "appos", "conj")
    return [
        _climb(mentions.tokens, head, *inside) if start < end else head
        for start, end, head in mentions.found
    ]


@column(np.int32)
def apposed_to(mentions: Mentions) -> list[int]:
    """The head of the phrase that it is in apposition to, or is the relative pronoun of, or -1."""
    tokens, found = mentions.tokens, []
    for head, own, is_relative in zip(
        mentions.heads, mentions.once(heads), has_type(mentions, "Rel"), strict=True
    ):
        clauses = (
            word for word in path_up(tokens, head) if is_relative and tokens.deps[word] == "acl"
        )
        word = head if own.relation == "appos" else next(clauses, None)
        found.append(-1 if word is None else tokens.heads[word])
    return found


@column(np.int32)
def hobbs_order(mentions: Mentions) -> np.ndarray:
    """The mentions that Hobbs's search proposes for it, as rows counted from 1, then zeros.

    The search climbs the dependency tree, and then takes the sentences before. Under each word on
    its way it goes breadth first and from the left.
    """
    tokens, sentences, orders = mentions.tokens, mentions.sentence.tolist(), []
    paths = [set(path_up(tokens, head)) for head in mentions.heads]
    depths = [
        len(path) + (start == end) for path, (start, end) in zip(paths, mentions.spans, strict=True)
    ]
    by_sentence = defaultdict(list)
    for row in sorted(range(len(mentions)), key=depths.__getitem__):
        by_sentence[sentences[row]].append(row)
    ends = mentions.end.tolist()
    for row, (start, _) in enumerate(mentions.spans):
        own = [
            other for other in by_sentence[sentences[row]] if other < row and ends[other] <= start
        ]
        own.sort(key=lambda other: -len(paths[row] & paths[other]))
        earlier = (
            by_sentence[at]
            for at in range(sentences[row] - 1, max(sentences[row] - _HOBBS_PROPOSALS, -1), -1)
        )
        orders.append([other + 1 for other in islice(chain(own, *earlier), _HOBBS_PROPOSALS)])
    return padded(orders, _HOBBS_PROPOSALS)
