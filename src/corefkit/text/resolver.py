"""A system behind an interface for text: strings in, chains with character offsets out."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from numbers import Real
from os import PathLike
from typing import TYPE_CHECKING, Any

from corefkit.document import Document, Mention, Span
from corefkit.errors import CorefkitError
from corefkit.parallel import Workers, batches
from corefkit.syntax.analysis import analyse
from corefkit.syntax.pipeline import check_components, load_pipeline, take_pipeline
from corefkit.syntax.text import with_text
from corefkit.systems import Explanation, System, open_model
from corefkit.systems.catalogue import configure
from corefkit.systems.links import Resolution
from corefkit.text.request import (
    Request,
    Speakers,
    Text,
    Words,
    as_document,
    make_request,
    tokenised,
)
from corefkit.text.result import Link, Result, bare_explanation
from corefkit.text.rewriting import Rewriter

if TYPE_CHECKING:
    from spacy.language import Language


def load(
    model: str | PathLike[str] = "default",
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
    system = configure(open_model(model, trust_pickle=trust_pickle), **settings)
    resolver = Resolver(with_threshold(system, threshold))
    load_pipeline()  # A missing pipeline is fetched or refused now, not at the first text.
    return resolver


class Resolver:
    """Made by `corefkit.load`, or from a system that was trained in this process."""

    def __init__(self, system: System) -> None:
        self.system = system
        self._nlp: Language | None = None

    @property
    def nlp(self) -> "Language":
        """The spaCy pipeline that parses the texts. Changing it affects this resolver alone."""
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
        """
        chosen = self._with_threshold(threshold)
        request = make_request(text, tokens, speakers, mentions, char_mentions, genre, self._nlp)
        (resolution,) = resolve(chosen.system, [request], self._nlp)
        return chosen._explainable(make_result(request.document, resolution), request)

    def pipe(
        self,
        texts: Iterable[Text],
        *,
        threshold: float | None = None,
        jobs: int = 1,
        scheduler: str | None = None,
    ) -> Iterator[Result]:
        """Results for any number of texts, in their order, with only a few in memory at a time.

        `jobs` is a number of processes, and `scheduler` the address of a Dask cluster.
        """
        if isinstance(texts, (str, bytes, Document)):
            raise CorefkitError("`pipe` takes many texts. For one, use `predict`.")
        chosen = self._with_threshold(threshold)
        return chosen._stream(map(as_document, texts), Workers(jobs, scheduler))

    def __repr__(self) -> str:
        return f"Resolver({self.system.name})"

    def _with_threshold(self, threshold: float | None) -> "Resolver":
        chosen = copy(self)
        chosen.system = with_threshold(self.system, threshold)
        return chosen

    def _stream(self, documents: Iterator[Document], workers: Workers) -> Iterator[Result]:
        with workers:
            for batch in workers.map(self._results, batches(documents)):
                for request, result in batch:
                    yield self._explainable(result, request)

    def _results(self, documents: list[Document]) -> list[tuple[Request, Result]]:
        requests = [Request(tokenised(document, self._nlp)) for document in documents]
        resolutions = resolve(self.system, requests, self._nlp)
        return [
            (request, make_result(request.document, resolution))
            for request, resolution in zip(requests, resolutions, strict=True)
        ]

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
    documents = [request.document for request in requests]
    if nlp is not None:
        check_components(nlp)
    analysed = analyse(documents, gold_mentions=system.gold_mentions, syntax=system.syntax, nlp=nlp)
    for request, tokens in zip(requests, analysed, strict=True):
        if len(tokens.tags) != len(tokens):
            raise CorefkitError("A component of `nlp` merges or splits words. Remove it.")
        if request.mentions is not None:
            tokens.given_mentions = request.mentions
        yield system.resolve(tokens)


def make_result(document: Document, resolution: Resolution) -> Result:
    table, chains = resolution.mentions, resolution.chains
    document = with_text(document)
    document = replace(document, chains=chains, sentence_starts=table.tokens.sentence_starts)
    text, offsets = document.text or "", document.offsets or []

    def mention(span: Span) -> Mention:
        start, end = offsets[span[0]][0], offsets[span[1] - 1][1]
        head = table.heads[table.row_of_span[span]]
        return Mention(*span, text[start:end], start, end, offsets[head][0])

    mentions = {span: mention(span) for chain in chains for span in chain}
    links = [
        Link(mentions[table.spans[anaphor]], mentions[table.spans[antecedent]], float(score), why)
        for anaphor, antecedent, score, why in resolution.links
    ]
    rewriter = Rewriter(text, offsets, table, chains)
    clusters = [[mentions[span] for span in chain] for chain in chains]
    return Result(document, clusters, sorted(links), rewriter.names, rewriter.edits())


def explain(system: System, resolution: Resolution, links: Sequence[Link]) -> list[Explanation]:
    row_of = resolution.mentions.row_of_span
    bare = [bare_explanation(link) for link in links]
    known = [one for one in bare if one.antecedent in row_of and one.anaphor in row_of]
    pairs = [(row_of[one.antecedent], row_of[one.anaphor]) for one in known]
    full = dict(zip(map(id, known), system.explain(resolution, pairs), strict=True))
    return [full.get(id(one), one) for one in bare]
