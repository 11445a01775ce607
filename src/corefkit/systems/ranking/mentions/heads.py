"""Every word that could head a mention, and the features that the mention finder scores it by."""

from functools import cached_property

import numpy as np

from corefkit.document import Chains, Span
from corefkit.english.form import lemma_of
from corefkit.english.lexicon import PRONOUNS
from corefkit.english.pleonastic import is_pleonastic
from corefkit.features.helpers import categorical
from corefkit.learners.columns import Columns
from corefkit.mentions.table import with_heads
from corefkit.syntax.codes import DEPS, ENTITY_LABELS, FUNCTION_WORDS, SHAPES, TAGS
from corefkit.syntax.tokens import Tokens

_FAR = 1500
"""Distances stop here, so that a book looks no different from the documents learned from."""
_CHAPTER = 4000
_PRONOUN_FAMILIES = {
    "it": "it its",
    "they": "they them their",
    "he_or_she": "he him his she her",
    "this": "this that",
}


class Heads:
    """Words that may head a mention. The first of several conjuncts stands twice, once `joined`."""

    def __init__(self, tokens: Tokens, word: np.ndarray, joined: np.ndarray) -> None:
        self.tokens, self.word, self.joined = tokens, word, joined

    @classmethod
    def of(cls, tokens: Tokens) -> "Heads":
        """Nouns, pronouns, names as modifiers, main verbs, and other words used as arguments."""
        if tokens.given_mentions is not None:
            return cls.of_spans(tokens, tokens.given_mentions)
        codes = tokens.codes
        argument = codes.has_dep("nsubj nsubjpass dobj pobj poss attr appos dative conj")
        nominal = (
            codes.has_tag("NN NNS NNP NNPS PRP PRP$")
            | (argument & codes.has_tag("DT CD JJ JJR JJS RB VBG other"))
            | (codes.has_tag("CD") & ~codes.has_dep("quantmod compound"))
            | (codes.has_tag("DT") & ~codes.has_dep("det predet"))
            | (codes.has_tag("JJ") & np.isin(codes.shape, (3, 4)))
            | codes.is_word("he him his she her it they them i me we you")
        )
        verbal = codes.has_tag("VB VBD VBG VBN VBP VBZ") & ~codes.has_dep("aux other amod")
        alone = np.flatnonzero(nominal | verbal)
        joined = np.flatnonzero(nominal & (codes.child("conj") > np.arange(len(nominal))))
        word = np.concatenate([alone, joined])
        order = np.argsort(word, kind="stable")
        return cls(tokens, word[order], order >= len(alone))

    @classmethod
    def of_spans(cls, tokens: Tokens, spans: list[Span]) -> "Heads":
        keys = np.array(sorted(set(_keys(tokens, spans).values())), dtype=np.intp).reshape(-1, 2)
        return cls(tokens, keys[:, 0], keys[:, 1] > 0)

    def __len__(self) -> int:
        return len(self.word)

    def subset(self, chosen: np.ndarray) -> "Heads":
        return Heads(self.tokens, self.word[chosen], self.joined[chosen])

    def rows_of(self, spans: list[Span]) -> dict[Span, int]:
        """The candidate that heads each span, where there is one."""
        own = zip(self.word.tolist(), self.joined.tolist(), strict=True)
        row_of = {key: row for row, key in enumerate(own)}
        keys = _keys(self.tokens, spans)
        return {span: row_of[key] for span, key in keys.items() if key in row_of}

    def chain_numbers(self, chains: Chains) -> np.ndarray:
        """The gold chain of each candidate, or -1."""
        chain_of = {span: number for number, chain in enumerate(chains) for span in chain}
        numbers = np.full(len(self), -1)
        for span, row in self.rows_of(list(chain_of)).items():
            numbers[row] = chain_of[span]
        return numbers

    @cached_property
    def governor(self) -> np.ndarray:
        """The word that each depends on, looking through a preposition."""
        codes = self.tokens.codes
        above = codes.head[self.word]
        return np.where(codes.has_dep("pobj")[self.word], codes.head[above], above)

    @cached_property
    def determiner(self) -> np.ndarray:
        return self.tokens.codes.child("det poss")[self.word]


def head_features(heads: Heads) -> Columns:
    return _local_features(heads) | _repetition_features(heads) | _pronoun_features(heads)


def _local_features(heads: Heads) -> Columns:
    tokens, word = heads.tokens, heads.word
    codes = tokens.codes
    start, end, above = codes.left[word], codes.right[word], codes.head[word]
    pleonastic = codes.is_word("it")[word]
    pleonastic[pleonastic] = [_is_pleonastic(tokens, at) for at in word[pleonastic].tolist()]
    return {
        "corpus": categorical(np.zeros(len(word), np.int8), [tokens.corpus or "main"]),
        "joined": heads.joined,
        "tag": categorical(codes.tag[word], TAGS),
        "dep": categorical(codes.dep[word], DEPS),
        "word": categorical(codes.function_word[word], FUNCTION_WORDS),
        "shape": categorical(codes.shape[word], SHAPES),
        "entity": categorical(codes.entity[word], ENTITY_LABELS),
        "entity_before": word - codes.entity_start[word],
        "entity_after": codes.entity_end[word] - word,
        "determiner": categorical(codes.function_word[heads.determiner], FUNCTION_WORDS),
        "first_tag": categorical(codes.tag[start], TAGS),
        "previous_tag": categorical(codes.tag[start - 1], TAGS),
        "next_tag": categorical(codes.tag[word + 1], TAGS),
        "governor_tag": categorical(codes.tag[above], TAGS),
        "governor_dep": categorical(codes.dep[above], DEPS),
        "governor_word": categorical(codes.function_word[above], FUNCTION_WORDS),
        "governor_offset": above - word,
        "words_before": word - start,
        "words_after": end - word,
        "has_conjunct": codes.child("conj")[word] >= 0,
        "place_in_sentence": start - codes.sentence_start[word],
        "sentence_length": codes.sentence_end[word] - codes.sentence_start[word],
        "rarity": tokens.vector_rows[word],
        "pleonastic": pleonastic,
    }


def _repetition_features(heads: Heads) -> Columns:
    """Most nouns are said once. Those in chains tend to come again, and then with "the"."""
    tokens, word = heads.tokens, heads.word
    codes = tokens.codes
    numbers: dict[str, int] = {}
    lemma = np.array(
        [numbers.setdefault(_lemma(tokens, at), len(numbers)) for at in word.tolist()], dtype=int
    )
    modifier = np.where(codes.has_dep("amod compound nummod nmod")[word - 1], word - 1, -1)
    next_word = np.where(codes.has_dep("compound")[word], word + 1, -1)
    is_modifier = codes.has_dep("compound nmod amod")[word]
    is_definite = codes.is_word("the this that these those")[heads.determiner]
    is_name = codes.has_tag("NNP NNPS")[word]
    form = codes.word[word] * 2 + heads.joined
    keys = {
        "lemma": lemma * 2 + heads.joined,
        "form": form * 2 + is_modifier,
        "phrase": form * 31 + codes.word[modifier] * 7 + codes.word[next_word],
        "stem": np.array([hash(name[:5]) for name in numbers], dtype=int)[lemma],
    }
    position, columns = np.append(word, 10**9), {}
    for name, key in keys.items():
        before, after = _neighbours(key, codes.text_start[word])
        for side, near in (("before", before[:-1]), ("after", after[:-1])):
            distance = abs(position[near] - word)
            # In a book every noun comes again somewhere, but a name that does is the same name.
            chapters_away = is_name & (near >= 0) & (distance > _CHAPTER)
            columns[f"{name}_{side}"] = np.where(chapters_away, _FAR // 3, distance.clip(max=_FAR))
        if name == "form":
            for side, step in (("before", before), ("after", after)):
                # `step` leads from a row to the nearest on that side with the same form.
                nearest = step[:-1]
                second = step[nearest]
                third = step[second]
                columns[f"third_{side}"] = np.minimum(abs(position[third] - word), _FAR)
                columns[f"definite_{side}"] = np.append(is_definite, -1)[nearest]
    return columns


def _pronoun_features(heads: Heads) -> Columns:
    codes, columns = heads.tokens.codes, {}
    for name, forms in _PRONOUN_FAMILIES.items():
        positions = np.flatnonzero(codes.is_word(forms) & ~codes.has_dep("det mark"))
        following = np.append(positions, 10**9)[np.searchsorted(positions, heads.word, "right")]
        distance = np.minimum(following - heads.word, 100)
        columns[f"{name}_after"] = np.where(following < codes.text_end[heads.word], distance, 100)
    return columns


def _neighbours(keys: np.ndarray, texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The previous and the next row with each row's key, or -1, and a last entry for row -1."""
    order = np.argsort(keys, kind="stable")
    same = (keys[order[1:]] == keys[order[:-1]]) & (texts[order[1:]] == texts[order[:-1]])
    before, after = np.full((2, len(keys) + 1), -1)
    before[order[1:][same]], after[order[:-1][same]] = order[:-1][same], order[1:][same]
    return before, after


def _is_pleonastic(tokens: Tokens, word: int) -> bool:
    text, start = tokens.text_at(word)
    return is_pleonastic(text, word - start)


def _lemma(tokens: Tokens, word: int) -> str:
    pronoun = PRONOUNS.get(tokens.lower[word])
    return pronoun.lemma if pronoun else lemma_of(tokens, word)


def _keys(tokens: Tokens, spans: list[Span]) -> dict[Span, tuple[int, bool]]:
    return {
        (start, end): (head, head < (tokens.child(head, "conj") or 0) < end)
        for start, end, head in sorted(with_heads(tokens, spans))
    }
