"""Where a head's mention starts and ends: a choice among the places that the parse suggests."""

from collections.abc import Iterator

import numpy as np

from corefkit.document import Span
from corefkit.english.detect import phrase_span, pronoun_end
from corefkit.features.helpers import categorical
from corefkit.keys import pair_keys
from corefkit.learners.columns import Columns
from corefkit.learners.ranking import Groups
from corefkit.mentions.table import Found
from corefkit.syntax.codes import DEPS, ENTITY_LABELS, FUNCTION_WORDS, SHAPES, TAGS, Codes
from corefkit.syntax.tokens import Tokens
from corefkit.systems.ranking.mentions.heads import Heads

_CONJUNCTS = frozenset(["cc", "conj"])
_COMPLEMENTS = frozenset(["pobj", "dobj", "pcomp", "attr", "acomp", "xcomp", "conj", "prt"])
_NEVER_LAST = frozenset([",", ":", ".", "CC", "-LRB-", "``", "HYPH", "TO"])
_LONGEST_REACH = 60
_PLACES = [f"{edge} {way} the rule's" for edge in ("start", "end") for way in ("in", "at", "past")]


class Edges:
    """The options for each head's start and end. The rows of one choice share a `key`."""

    def __init__(self, heads: Heads) -> None:
        self.heads = heads
        tokens = heads.tokens
        # The highest word whose subtree starts at each position, or else the word there.
        self._opener = list(range(len(tokens) + 1))
        for word, start in enumerate(tokens.left):
            self._opener[start] = word
        spans, rows = [], []
        pairs = zip(heads.word.tolist(), heads.joined.tolist(), strict=True)
        for row, (head, joined) in enumerate(pairs):
            text, first = tokens.text_at(head)
            start, end = (first + at for at in _by_rule(text, head - first, joined))
            spans.append((start, end))
            if not tokens.tags[head].startswith(("PRP", "V")) or joined:
                starts = {start, *_starts(tokens, head)}
                ends = {end, *self._ends(head, joined)}
                rows += [(2 * row, at) for at in sorted(starts) if len(starts) > 1]
                rows += [(2 * row + 1, at) for at in sorted(ends) if len(ends) > 1]
        self.by_rule = np.array(spans, dtype=np.intp).reshape(-1, 2)
        self.key, self.position = np.array(rows, dtype=np.intp).reshape(-1, 2).T

    def labels(self, spans: list[Span]) -> np.ndarray:
        """Which options are the edges of these gold spans."""
        gold = np.full_like(self.by_rule, -1)
        for span, row in self.heads.rows_of(spans).items():
            gold[row] = span
        return gold.ravel()[self.key] == self.position

    def choose(self, scores: np.ndarray) -> list[Found]:
        """Each head's mention. No two cross, though two may be the same."""
        edges, best = self.by_rule.ravel().copy(), Groups(self.key).best(scores)
        edges[self.key[best]] = self.position[best]
        found = np.column_stack([edges.reshape(-1, 2), self.heads.word]).tolist()
        return _uncrossed([Found(*mention) for mention in found])

    def confidence(self, scores: np.ndarray) -> np.ndarray:
        """The probability of each head's best start and best end together."""
        groups, edges = Groups(self.key), np.ones(self.by_rule.size, dtype=np.float32)
        best = groups.best(scores)
        edges[self.key[best]] = groups.softmax(scores)[best]
        return edges.reshape(-1, 2).prod(axis=1)

    def features(self) -> Columns:
        tokens, position = self.heads.tokens, self.position
        codes, row, is_end = tokens.codes, self.key // 2, self.key % 2 == 1
        head = self.heads.word[row]
        inside, outside = position - is_end, position - 1 + is_end
        first, last = codes.text_start[head], codes.text_end[head]
        before = np.where(outside < first, last, outside)
        beyond = np.where(is_end, np.array(self._opener)[position], before)
        attachment = codes.head[beyond]
        low, high = np.where(is_end, head, position), np.where(is_end, position, head)
        subtree_edge = np.where(is_end, codes.right[head], codes.left[head])
        outward = np.where(is_end, 1, -1)
        first_added = np.where(is_end, subtree_edge, subtree_edge - 1)

        def count(words: np.ndarray) -> np.ndarray:
            running = np.concatenate([[0], np.cumsum(words)])
            return running[high] - running[low]

        corpus = tokens.corpus or "main"
        past_rule = outward * (position - self.by_rule.ravel()[self.key])
        return {
            "corpus": categorical(np.zeros(len(row), np.int8), [corpus]),
            # All of a choice's options have one corpus, so trees seldom split on that alone.
            "convention": categorical(
                3 * is_end + np.sign(past_rule) + 1, [f"{corpus} {place}" for place in _PLACES]
            ),
            "is_end": is_end,
            "joined": self.heads.joined[row],
            "past_rule": past_rule,
            "past_subtree": outward * (position - subtree_edge),
            "past_entity": outward
            * (position - np.where(is_end, codes.entity_end[head], codes.entity_start[head])),
            "length": high - low,
            "splits_entity": codes.entity_start[position] < position,
            "to_sentence_edge": np.where(
                is_end, codes.sentence_end[head] - position, position - codes.sentence_start[head]
            ),
            "head_tag": categorical(codes.tag[head], TAGS),
            "head_dep": categorical(codes.dep[head], DEPS),
            "head_entity": categorical(codes.entity[head], ENTITY_LABELS),
            "determiner": categorical(
                codes.function_word[self.heads.determiner[row]], FUNCTION_WORDS
            ),
            "after_head": categorical(codes.function_word[head + 1], FUNCTION_WORDS),
            "added_word": categorical(codes.function_word[first_added], FUNCTION_WORDS),
            "added_tag": categorical(codes.tag[first_added], TAGS),
            "inside_tag": categorical(codes.tag[inside], TAGS),
            "inside_dep": categorical(codes.dep[inside], DEPS),
            "inside_shape": categorical(codes.shape[inside], SHAPES),
            "inside_word": categorical(codes.function_word[inside], FUNCTION_WORDS),
            "outside_tag": categorical(codes.tag[outside], TAGS),
            "outside_shape": categorical(codes.shape[outside], SHAPES),
            "outside_word": categorical(codes.function_word[outside], FUNCTION_WORDS),
            "second_tag": categorical(codes.tag[np.clip(outside + outward, first - 1, last)], TAGS),
            "beyond_dep": categorical(codes.dep[beyond], DEPS),
            "beyond_length": codes.right[beyond] - codes.left[beyond],
            "beyond_attachment": attachment - head,
            "cuts_arc": (low <= attachment) & (attachment < high + ~is_end),
            "open_brackets": count(codes.has_tag("-LRB-")) - count(codes.has_tag("-RRB-")),
            "quotation_marks": count(codes.has_tag("`` ''")),
            "commas": count(codes.has_tag(", :")),
            "finite_verbs": count(codes.has_tag("VBD VBZ VBP MD")),
            "appositions": count(codes.has_dep("appos")),
            "clauses": count(codes.has_dep("relcl acl")),
            "prepositions": count(codes.has_dep("prep")),
            "edge_repeats": _repeats(codes, position),
        }

    def _ends(self, head: int, joined: bool) -> Iterator[int]:
        tokens, opener = self.heads.tokens, self._opener
        sentence_end = int(tokens.codes.sentence_end[head])
        entity, end = tokens.entity_at[head], tokens.right[head]
        ends = [head + 1, end, entity[1] if entity else end]
        ends += [
            position
            for position in range(head + 2, min(end, head + _LONGEST_REACH))
            if tokens.heads[opener[position]] < position
            and tokens.deps[opener[position]] not in _COMPLEMENTS
        ]
        # The parser may have hung what follows on some other word.
        for _ in range(2):
            while end < sentence_end and tokens.deps[end] == "punct":
                end += 1
                ends.append(end)
            if end < sentence_end:
                ends += [end + 1] if tokens.tags[end].startswith(("NN", "CD", "POS")) else []
                end = tokens.right[opener[end]]
                ends.append(end)
        conjunct = tokens.child(head, "conj")
        for end in ends:
            while end > head + 1 and tokens.tags[end - 1] in _NEVER_LAST:
                end -= 1
            if head < end <= sentence_end and (head < (conjunct or 0) < end) == joined:
                yield end


def _by_rule(tokens: Tokens, head: int, joined: bool) -> Span:
    if tokens.tags[head].startswith(("PRP", "V")) and not joined:
        is_verb = tokens.tags[head].startswith("V")
        return head, head + 1 if is_verb else pronoun_end(tokens, head)
    return phrase_span(tokens, head, frozenset() if joined else _CONJUNCTS)


def _starts(tokens: Tokens, head: int) -> Iterator[int]:
    entity, start = tokens.entity_at[head], tokens.left[head]
    yield from (head, start, entity[0] if entity else head)
    yield from (tokens.left[child] for child in tokens.children[head] if child < head)
    if start > tokens.codes.sentence_start[head]:
        if tokens.tags[start - 1].startswith(("NN", "JJ", "DT", "CD", "``", "HYPH", "VBG", "VBN")):
            yield start - 1
        if tokens.tags[start - 1].startswith(("NN", "JJ", "HYPH", "POS")):
            yield tokens.left[start - 1]


def _repeats(codes: Codes, positions: np.ndarray) -> np.ndarray:
    """How often the two words at each edge stand together, as the parts of a name do."""
    _, bigrams = np.unique(np.roll(codes.word, 1) * 1_000_003 + codes.word, return_inverse=True)
    in_text = pair_keys(codes.text_end, bigrams)
    _, inverse, counts = np.unique(in_text, return_inverse=True, return_counts=True)
    return np.minimum(counts[inverse[positions]], 5)


def _uncrossed(found: list[Found]) -> list[Found]:
    """Shorten each mention that crosses an earlier one, on the side where its head is not."""
    while True:
        open_ends: list[int] = []
        changed = False
        for row in sorted(range(len(found)), key=lambda at: (found[at].start, -found[at].end)):
            start, end, head = found[row]
            while open_ends and open_ends[-1] <= start:
                open_ends.pop()
            if open_ends and open_ends[-1] < end:
                cut, changed = open_ends[-1], True
                found[row] = Found(start, cut, head) if head < cut else Found(cut, end, head)
            else:
                open_ends.append(end)
        if not changed:
            return found
