"""Finding mentions in a dependency tree: noun phrases, pronouns, possessives and zeros."""

from collections.abc import Iterator, Set
from unicodedata import category

from corefkit.document import Span
from corefkit.errors import CorefkitError
from corefkit.mentions.table import Found
from corefkit.syntax.tokens import Tokens

NAME_PARTS = frozenset(["flat", "compound"])
_CORE = NAME_PARTS | {"det", "amod", "nummod", "nmod", "clf", "fixed", "goeswith"}
SCHEMES = {
    "subtree": _CORE | {"acl", "appos"},
    "no-appositions": _CORE | {"acl"},
    "no-clauses": _CORE,
}
"""For each convention, the relations by which a head's dependents belong to its mention."""

_FARTHEST_CLIMB = 50
"""A damaged tree may have a cycle."""
_ARGUMENTS = ("nsubj", "obj", "iobj", "obl", "nmod", "appos", "dislocated", "vocative")
_NEVER_REFER = ("expl", "flat", "fixed", "goeswith", "clf", "punct")


def detect(tokens: Tokens, scheme: str) -> list[Found]:
    """The document's mentions, each span once."""
    if scheme not in SCHEMES:
        raise CorefkitError(f"Unknown scheme {scheme!r}. Choose from {', '.join(SCHEMES)}.")
    # An empty node may also stand for a verb that was left out.
    found = {span: head for span, (head, own) in tokens.zeros.items() if own.pos != "VERB"}
    for head in range(len(tokens)):
        if _heads_mention(tokens, head) and not _is_titled(tokens, head, SCHEMES[scheme]):
            found.setdefault(_phrase(tokens, head, SCHEMES[scheme]), head)
            if tokens.deps[head] != "conj" and tokens.child(head, "conj") is not None:
                found.setdefault(_phrase(tokens, head, SCHEMES[scheme] | {"conj"}), head)
    return [Found(start, end, head) for (start, end), head in found.items()]


def _heads_mention(tokens: Tokens, word: int) -> bool:
    tag, dep = tokens.tags[word], tokens.deps[word]
    if dep in _NEVER_REFER or (dep == "compound" and tag != "PROPN"):
        return False
    if tag in ("NOUN", "PROPN", "PRON") or "Poss=Yes" in tokens.morphology[word]:
        return True
    # Some treebanks tag a noun with a case ending as an adverb.
    return dep in _ARGUMENTS or (tag == "ADV" and dep == "advcl")


def _is_titled(tokens: Tokens, word: int, inside: Set[str]) -> bool:
    """It is the name in "the pilot Ada Holm", which the scheme makes one mention."""
    is_apposed = tokens.deps[word] == "appos" and "appos" in inside and tokens.tags[word] == "PROPN"
    first = tokens.left[word]
    return is_apposed and not {",", "(", ":"} & {*tokens.words[max(first - 1, 0) : first + 1]}


def _phrase(tokens: Tokens, head: int, inside: Set[str]) -> Span:
    """A predicate heads its clause too, so its phrase ends at the first dependent of that."""

    def outwards(children: list[int]) -> Iterator[int]:
        for child in children:
            if tokens.deps[child] in inside:
                yield child
            elif tokens.deps[child] not in ("punct", "advmod", "conj"):
                return

    before = [child for child in reversed(tokens.children[head]) if child < head]
    after = [child for child in tokens.children[head] if child > head]
    start = min((tokens.left[child] for child in outwards(before)), default=head)
    end = max((tokens.right[child] for child in outwards(after)), default=head + 1)
    while start < head and tokens.deps[start] == "punct":
        start += 1
    while (
        end - 1 > head and tokens.deps[end - 1] == "punct" and not _is_paired(tokens.words[end - 1])
    ):
        end -= 1
    return start, end


def path_up(tokens: Tokens, word: int) -> Iterator[int]:
    """The word, and those above it up to its sentence's root."""
    for _ in range(_FARTHEST_CLIMB):
        yield word
        if tokens.heads[word] == word:
            return
        word = tokens.heads[word]


def _is_paired(mark: str) -> bool:
    """It is a bracket or a quotation mark."""
    return mark == '"' or category(mark[:1] or " ") in ("Ps", "Pe", "Pi", "Pf")
