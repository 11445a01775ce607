"""The token arrays: everything that a system may know about a document. It holds no chains."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise
from sys import intern

import numpy as np

from corefkit.document import Document, Grammar, Span
from corefkit.errors import CorefkitError
from corefkit.syntax.codes import Codes
from corefkit.syntax.pipeline import UNUSED_COMPONENTS, load_pipeline, pipeline_id, using
from corefkit.syntax.text import as_usually_written
from corefkit.syntax.vectors import WordVectors

ZERO = "∅"
"""How a zero mention is shown."""


@dataclass(eq=False, repr=False, frozen=True)
class Tokens:
    """One entry a word in each list. Positions count from the start of the document.

    Nothing is added later. A stage that needs other values makes a copy, with `replace`.
    """

    name: str
    words: list[str]
    tags: list[str]
    """Penn Treebank tags. In any language but English, universal parts of speech."""
    deps: list[str]
    """spaCy's dependency labels, or in another language universal relations without subtypes."""
    heads: list[int]
    """The word that each word depends on. A sentence's root depends on itself."""
    entities: list[tuple[int, int, str]]
    """Named entities as (start, end, label)."""
    sentence_starts: list[int]
    context: np.ndarray
    """The vectors from which spaCy's tagger and parser worked, one row a word."""
    vectors: WordVectors
    speakers: list[str | None] | None = None
    genre: str | None = None
    parse_bits: list[str] | None = None
    """The file's own trees, with `--syntax file`."""
    given_mentions: list[Span] | None = None
    """The spans to resolve, where the caller has chosen them, as `--gold-mentions` does."""
    corpus: str | None = None
    paragraph_starts: list[int] = field(default_factory=list)
    """The first word of each paragraph after the first. Empty if the source shows none."""
    known_entities: dict[str, list[Span]] | None = None
    """The caller's own entities: for each one's name, the spans of that name and its aliases."""
    language: str = "en"
    """The code of the language whose rules find and describe the mentions."""
    grammar: list[Grammar] | None = None
    """Each word's lemma, features and full relation, in any language but English."""
    zeros: dict[Span, tuple[int, Grammar]] = field(default_factory=dict)
    """The file's empty nodes, by `Document.zero_spans`, each with the word that it depends on."""
    unparsed: Document | None = None
    """For a system that takes any language and no parse, the document without its chains."""

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def lower(self) -> list[str]:
        return [intern(word.lower().replace("’", "'")) for word in self.words]

    @cached_property
    def sentence_spans(self) -> list[Span]:
        return list(pairwise([*self.sentence_starts, len(self)]))

    @cached_property
    def sentence(self) -> np.ndarray:
        """The number of each word's sentence."""
        lengths = [end - start for start, end in self.sentence_spans]
        return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)

    @cached_property
    def children(self) -> list[list[int]]:
        """Each word's dependents, in text order."""
        children: list[list[int]] = [[] for _ in self.words]
        for word, head in enumerate(self.heads):
            if head != word:
                children[head].append(word)
        return children

    @cached_property
    def left(self) -> list[int]:
        """Where each word's subtree starts."""
        left = list(range(len(self)))
        for word, children in enumerate(self.children):
            if children and children[0] < word:
                left[word] = left[children[0]]
        return left

    @cached_property
    def right(self) -> list[int]:
        """Where each word's subtree ends, exclusive."""
        right = list(range(1, len(self) + 1))
        for word in reversed(range(len(self))):
            children = self.children[word]
            if children and children[-1] > word:
                right[word] = right[children[-1]]
        return right

    @cached_property
    def entity_at(self) -> list[tuple[int, int, str] | None]:
        """The named entity that each word is in."""
        entity_at: list[tuple[int, int, str] | None] = [None] * len(self)
        for entity in self.entities:
            entity_at[entity[0] : entity[1]] = [entity] * (entity[1] - entity[0])
        return entity_at

    @cached_property
    def vector_rows(self) -> np.ndarray:
        """Each word's row in `vectors.table`."""
        return self.vectors.rows(self.words)

    @cached_property
    def codes(self) -> Codes:
        return Codes(self)

    @cached_property
    def _forms(self) -> np.ndarray:
        """What spaCy derives from the tags and the parse. Few features ask, so it is not cached."""
        from spacy.tokens import Doc

        if self.grammar is not None:
            return np.array(self.grammar, dtype=object).reshape(-1, len(Grammar._fields))
        nlp = load_pipeline()
        if missing := [name for name in UNUSED_COMPONENTS if name not in nlp.component_names]:
            raise CorefkitError(
                f"The spaCy pipeline {pipeline_id(nlp)} has no {missing[0]}, which lemmas, parts "
                "of speech and morphology need. Set COREFKIT_SPACY to one that has, or unset it."
            )
        with using(nlp):
            words = as_usually_written(nlp, self.words)
            doc = Doc(nlp.vocab, words, tags=self.tags, deps=self.deps, heads=self.heads)
            for name in UNUSED_COMPONENTS:
                doc = nlp.get_pipe(name)(doc)
            forms = [(token.lemma_, token.pos_, str(token.morph)) for token in doc]
        return np.array(forms, dtype=object).reshape(-1, 3)

    @property
    def lemmas(self) -> np.ndarray:
        """Each word's lemma."""
        return self._forms[:, 0]

    @property
    def pos(self) -> np.ndarray:
        """Each word's universal part of speech, such as `NOUN`."""
        return self._forms[:, 1]

    @property
    def morphology(self) -> np.ndarray:
        """Each word's morphological features, such as `Number=Sing|Person=3`."""
        return self._forms[:, 2]

    def morph(self, name: str) -> np.ndarray:
        """Each word's value of one morphological feature, such as `Tense`, or else ""."""
        value_of = {listed: features_in(listed).get(name, "") for listed in set(self.morphology)}
        return np.array([value_of[listed] for listed in self.morphology], dtype=object)

    def child(self, word: int, *deps: str) -> int | None:
        """The word's first dependent with one of these labels."""
        for child in self.children[word]:
            if self.deps[child] in deps:
                return child
        return None

    def head_of(self, start: int, end: int) -> int:
        """The word of a span that the others depend on. For a zero, the one that it depends on."""
        if (start, end) in self.zeros:
            return self.zeros[start, end][0]
        outward = [
            word
            for word in range(start, end)
            if not start <= self.heads[word] < end or self.heads[word] == word
        ]
        if len(outward) == 1:
            return outward[0]
        # The span is no subtree of the parse. Its first noun that modifies nothing is the best bet.
        nouns = [word for word in outward if self.tags[word].startswith(("NN", "PRP"))]
        heads = [word for word in nouns if self.deps[word] not in ("compound", "nmod", "poss")]
        if heads or nouns:
            return heads[0] if heads else nouns[-1]
        return max(outward or [start], key=lambda word: self.right[word] - self.left[word])

    def name_goes_on(self, end: int) -> bool:
        """Whether what ends here is only the start of a name, as "Thorne" is of "Thorne Hall"."""
        return self.deps[end - 1] == "compound" and self.tags[end : end + 1] == ["NNP"]

    def text_at(self, word: int) -> tuple["Tokens", int]:
        """The text that a word is in, and where that starts. Only `JoinedTokens` has several."""
        return self, 0

    def text(self, start: int, end: int) -> str:
        return ZERO if (start, end) in self.zeros else " ".join(self.words[start:end])


@lru_cache(maxsize=10_000)
def features_in(morphology: str) -> dict[str, str]:
    """`Number=Sing|Person=3` as a dictionary, which is shared and so must not be changed."""
    return dict(item.partition("=")[::2] for item in morphology.split("|"))
