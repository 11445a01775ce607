"""A system behind an interface for text: strings in, chains with character offsets out."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from numbers import Real
from os import PathLike
from typing import TYPE_CHECKING, Any

from corefkit.document import Mention, Span
from corefkit.errors import CorefkitError, warn
from corefkit.formats.reading import quoted
from corefkit.linking.resolution import Resolution, Unparsed
from corefkit.parallel import Workers
from corefkit.reading.language import NOT_ENGLISH
from corefkit.resolver.batches import Item, in_batches
from corefkit.resolver.building import make_result
from corefkit.resolver.explaining import explain
from corefkit.resolver.known import Entities, checked_entities
from corefkit.resolver.request import (
    Request,
    Speakers,
    Text,
    Words,
    check_markup,
    make_request,
)
from corefkit.resolver.result import Link, Result
from corefkit.resolver.unparsed import LazyResult, resolve_unparsed, skips_parse
from corefkit.syntax.analysis import analyse
from corefkit.syntax.pipeline import check_components, load_pipeline, take_pipeline
from corefkit.syntax.sentences import with_sentences
from corefkit.syntax.tokens import Tokens
from corefkit.systems import Explanation, System, open_model
from corefkit.systems.catalogue import configure

if TYPE_CHECKING:
    from spacy.language import Language

_Batch = list[tuple[Request, float | None, Result]]
_taking_pipeline = threading.Lock()


def load(
    model: str | PathLike[str] | None = "default",
    *,
    threshold: float | None = None,
    trust_pickle: bool = False,
    **settings: Any,
) -> "Resolver":
    """A resolver, ready for text.

    Args:
        model: A model folder, a bundled model's name or an untrained system's name.
        threshold: The least probability that links. Raise it for precision, lower it for recall.
        trust_pickle: Load a model that holds its author's own estimator, which can run code.
        settings: Any other setting of the system.
    """
    system = configure(copy(_open(model, trust_pickle)), **settings)
    resolver = Resolver(with_threshold(system, threshold))
    load_pipeline()  # A missing pipeline is fetched or refused now, not at the first text.
    return resolver


def _open(model: Any, trust_pickle: bool = False) -> System:
    if isinstance(model, System):
        return model
    if model is not None and not isinstance(model, (str, PathLike)):
        raise CorefkitError(
            'A model is a name such as "default", a folder or a system, as in `Soon().fit(train)`, '
            f"not {quoted(model)}."
        )
    return open_model(
        "default" if model is None else model, trust_pickle=trust_pickle, for_text=True
    )


class Resolver:
    """Made by `corefkit.load`, or from a system that was trained in this process.

    Threads may share one.
    """

    def __init__(self, system: System | str | PathLike[str] = "default") -> None:
        self.system = _open(system)
        self._warnings: set[str] = set()
        self._nlp: Language | None = None

    @property
    def nlp(self) -> "Language":
        """The spaCy pipeline that parses the texts. Changing it affects this resolver alone."""
        with _taking_pipeline:
            if self._nlp is None:
                self._nlp = take_pipeline()
        return self._nlp

    def predict(
        self,
        text: Text | None = None,
        *,
        tokens: Words | None = None,
        speakers: Speakers | None = None,
        mentions: Iterable[Span] | None = None,
        char_mentions: Iterable[Span] | None = None,
        genre: str | None = None,
        threshold: float | None = None,
        markup: str = "auto",
        protect: Iterable[Span] | None = None,
        entities: Entities | None = None,
    ) -> Result:
        """Find the chains of one text.

        Args:
            text: A string, a list of words, a list of sentences of words, or a `Document`.
            tokens: Your own words or sentences, alone or with the string they were cut from.
            speakers: One for each word or given sentence, or `(start_char, end_char, name)`.
            mentions: The only spans to resolve, as `(start, end)` in words, ends exclusive.
            char_mentions: The same, in characters.
            genre: The kind of text, for a model that was trained with genres.
            threshold: The least probability that links, for this call alone.
            markup: "plain", "markdown" or "html", if it is not to be told from the text.
            protect: Ranges of characters that are never read as prose, and never rewritten.
            entities: Known entities, as `{name: aliases}`. Each is one chain, under that name.
        """
        chosen = self._with_threshold(threshold)
        request = make_request(
            text,
            tokens=tokens,
            speakers=speakers,
            mentions=mentions,
            char_mentions=char_mentions,
            genre=genre,
            markup=markup,
            protect=protect,
            entities=entities,
            nlp=self._nlp,
        )
        self._warn_once(request)
        (result,) = self._resolved([request], [chosen.system])
        return chosen._explainable(result, request)

    def pipe(
        self,
        texts: Iterable[Text | Mapping[str, Any]],
        *,
        threshold: float | None = None,
        jobs: int = 1,
        scheduler: str | None = None,
        genre: str | None = None,
        markup: str = "auto",
        entities: Entities | None = None,
    ) -> Iterator[Result]:
        """Results for any number of texts, in their order, with only a few in memory at a time.

        An item is a text, or a dictionary of the arguments of `predict`, which override those
        given here. `jobs` is a number of processes, and `scheduler` the address of a Dask cluster.
        """
        check_markup(markup)
        known = None if entities is None else checked_entities(entities)
        chosen = self._with_threshold(threshold)
        work = partial(chosen._results, {"genre": genre, "markup": markup, "entities": known})
        return chosen._stream(work, in_batches(texts), Workers(jobs, scheduler))

    def __repr__(self) -> str:
        return f"Resolver({self.system.name})"

    def _with_threshold(self, threshold: float | None) -> "Resolver":
        chosen = copy(self)
        chosen.system = with_threshold(self.system, threshold)
        return chosen

    def _stream(
        self, work: Callable[[list[Item]], _Batch], batches: Iterator[list[Item]], workers: Workers
    ) -> Iterator[Result]:
        with workers:
            for batch in workers.map(work, batches):
                for request, threshold, result in batch:
                    self._warn_once(request)
                    yield self._with_threshold(threshold)._explainable(result, request)

    def _results(self, shared: dict[str, Any], items: list[Item]) -> _Batch:
        requests = [item.request(shared, self._nlp) for item in items]
        thresholds = [item.threshold for item in items]
        systems = [with_threshold(self.system, threshold) for threshold in thresholds]
        return list(zip(requests, thresholds, self._resolved(requests, systems), strict=True))

    def _resolved(self, requests: list[Request], systems: list[System]) -> Iterator[Result]:
        """The systems differ only in their thresholds."""
        to_parse = [request for request in requests if not skips_parse(self.system, request)]
        analysed = analyse_requests(self.system, to_parse, self._nlp)
        for request, system in zip(requests, systems, strict=True):
            if skips_parse(system, request):
                found = resolve_unparsed(system, request)
                yield LazyResult(request, found, partial(self._with_parse, request, found))
            else:
                yield make_result(request.prose, system.resolve(next(analysed)), system)

    def _with_parse(self, request: Request, found: Unparsed, mentions: list[Mention]) -> Result:
        (tokens,) = analyse_requests(self.system, [request], self._nlp)
        return make_result(request.prose, found.with_parse(tokens), self.system, mentions)

    def _warn_once(self, request: Request) -> None:
        if request.is_foreign and NOT_ENGLISH not in self._warnings:
            self._warnings.add(NOT_ENGLISH)
            warn(NOT_ENGLISH)

    def _explainable(self, result: Result, request: Request) -> Result:
        """Keeping the analysis would multiply a result's size, so explaining does it over."""
        result._explain = partial(self._explain_again, request)
        return result

    def _explain_again(self, request: Request, links: Sequence[Link]) -> list[Explanation]:
        (resolution,) = resolve(self.system, [request], self._nlp)
        return explain(self.system, resolution, links)


def with_threshold(system: System, threshold: float | None) -> System:
    if threshold is None:
        return system
    if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise CorefkitError(f"The threshold is a probability from 0 to 1, not {threshold!r}.")
    return configure(copy(system), threshold=threshold)


def resolve(
    system: System, requests: Sequence[Request], nlp: "Language | None" = None
) -> Iterator[Resolution]:
    """Parse the documents together, which is quicker, and resolve them one by one."""
    return map(system.resolve, analyse_requests(system, requests, nlp))


def analyse_requests(
    system: System, requests: Sequence[Request], nlp: "Language | None" = None
) -> Iterator[Tokens]:
    documents = [request.prose.for_spacy() for request in requests]
    if not system.needs_parse:  # The parser must keep to the sentences that the system reads.
        documents = [with_sentences(document) for document in documents]
    if nlp is not None:
        check_components(nlp)
    analysed = analyse(documents, gold_mentions=system.gold_mentions, syntax=system.syntax, nlp=nlp)
    for request, tokens in zip(requests, analysed, strict=True):
        if len(tokens.tags) != len(tokens):
            raise CorefkitError("A component of `nlp` merges or splits words. Remove it.")
        tokens.words = request.prose.parsed.words
        if request.mentions is not None:
            tokens.given_mentions = request.mentions
        tokens.known_entities = request.entities
        yield tokens
