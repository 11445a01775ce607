"""A system behind an interface for text: strings in, chains with character offsets out."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby, islice
from numbers import Real
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, overload

from corefkit.document import Document, Mention, Span
from corefkit.errors import CorefkitError, warn
from corefkit.formats.reading import quoted
from corefkit.linking.known import with_known_entities, with_lone_names
from corefkit.linking.resolution import Resolution, Unparsed
from corefkit.mentions.table import Mentions, with_heads
from corefkit.parallel import Workers
from corefkit.reading.language import language_of
from corefkit.report.reasons import Reasons
from corefkit.resolver.request import (
    Entities,
    Item,
    Request,
    Speakers,
    Text,
    Words,
    check_markup,
    check_singletons,
    checked_entities,
    in_batches,
    make_request,
)
from corefkit.resolver.result import Link, Result, Rewriting
from corefkit.rewriting.edits import Entity, Sites
from corefkit.rewriting.plain import plain_entities
from corefkit.rewriting.rewriter import Rewriter, mention_at
from corefkit.syntax.analysis import analyse, parser_language
from corefkit.syntax.pipeline import UNPARSED, check_components, load_pipeline, take_pipeline
from corefkit.syntax.text import paragraph_starts, with_sentences
from corefkit.syntax.tokens import Tokens
from corefkit.systems import Explanation, System, open_model
from corefkit.systems.catalogue import configure

if TYPE_CHECKING:
    from spacy.language import Language

_OTHER_LANGUAGE = (
    "A text does not seem to be {} but another language ({}), so it is not rewritten and its "
    'chains cannot be trusted. The model "multilingual" finds chains in any language'
)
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
    system = configure(copy(system_of(model, trust_pickle)), **settings)
    resolver = Resolver(with_threshold(system, threshold))
    # A missing pipeline is fetched or refused now, not at the first text.
    load_pipeline(parser_language(system.language, system.syntax))
    resolver.system.prepare()
    return resolver


def system_of(model: Any, trust_pickle: bool = False) -> System:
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
        self.system = system_of(system)
        self._has_warned = False
        self._nlp: Language | None = None

    @property
    def nlp(self) -> "Language":
        """The spaCy pipeline that parses the texts. Changing it affects this resolver alone."""
        if self.system.language == UNPARSED:
            raise CorefkitError("This model has no spaCy pipeline. Give your words as `tokens`.")
        with _taking_pipeline:
            if self._nlp is None:
                self._nlp = take_pipeline(self.system.language)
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
        singletons: bool = False,
        name: str | None = None,
    ) -> Result:
        """Find the chains of one text.

        Args:
            text: A string, a list of words, of sentences or of chat messages, or a `Document`.
            tokens: Your own words or sentences, alone or with the string they were cut from.
            speakers: One for each word or given sentence, or `(start_char, end_char, name)`.
            mentions: The only spans to resolve, as `(start, end)` in words, ends exclusive.
            char_mentions: The same, in characters.
            genre: The kind of text, for a model that was trained with genres.
            threshold: The least probability that links, for this call alone.
            markup: A format such as "plain", "markdown" or "html", if the text is not to tell it.
            protect: Ranges of characters that are never read as prose, and never rewritten.
            entities: Known entities, as `{name: aliases}`. Each is one chain, under that name.
            singletons: Make an entity of each name that is linked to nothing, too.
            name: What the result's document is called, in files, scores and the viewer.
        """
        request = self.request(
            text,
            tokens=tokens,
            speakers=speakers,
            mentions=mentions,
            char_mentions=char_mentions,
            genre=genre,
            markup=markup,
            protect=protect,
            entities=entities,
            threshold=threshold,
            singletons=singletons,
            name=name,
        )
        return self.answer(request)

    @overload
    def pipe(
        self, texts: Iterable[Any], *, as_tuples: Literal[True], **options: Any
    ) -> Iterator[tuple[Result, Any]]: ...

    @overload
    def pipe(self, texts: Iterable[Any], **options: Any) -> Iterator[Result]: ...

    def pipe(  # type: ignore[misc]
        self,
        texts: Iterable[Any],
        *,
        as_tuples: bool = False,
        threshold: float | None = None,
        jobs: int = 1,
        scheduler: str | None = None,
        genre: str | None = None,
        markup: str = "auto",
        entities: Entities | None = None,
        singletons: bool = False,
    ) -> Iterator[Any]:
        """Results for any number of texts, in their order, with only a few in memory at a time.

        An item is a text, or a dictionary of the arguments of `predict`, which override those
        given here. `jobs` is a number of processes, and `scheduler` the address of a Dask cluster.
        With `as_tuples`, each item is `(text, context)` and gives `(result, context)`.
        """
        check_markup(markup)
        check_singletons(singletons)
        known = None if entities is None else checked_entities(entities)
        with_threshold(self.system, threshold)  # A wrong one is refused now, not at the first text.
        shared = {"genre": genre, "markup": markup, "entities": known, "threshold": threshold}
        shared |= {"singletons": singletons}
        contexts: deque[Any] = deque()  # They stay in this process, so they need not pickle.
        batches = in_batches(texts, contexts if as_tuples else None)
        results = self._stream(shared, batches, Workers(jobs, scheduler))
        return ((result, contexts.popleft()) for result in results) if as_tuples else results

    def request(self, text: Text | None = None, **arguments: Any) -> Request:
        """The arguments of `predict`, checked, with the text cut into its language's words."""
        nlp = self._nlp or self.system.tokenizer(self._syntax_of(text))
        return make_request(text, **arguments, nlp=nlp, language=self.system.language)

    def _syntax_of(self, text: Text | None) -> str:
        """A model that learned from a treebank's trees has spaCy parse a text that has none."""
        has_trees = isinstance(text, Document) and text.grammar is not None
        return self.system.syntax if has_trees or self.system.language == "en" else "spacy"

    def answer(self, request: Request) -> Result:
        """`predict`, for a request that is made already."""
        (resolved,) = self.resolve([request])
        return self._handed_over(request, resolved.result())

    def resolve(self, requests: Sequence[Request]) -> Iterator["Resolved"]:
        """Every text is resolved here, whoever asks. A batch is worked on together, for speed."""

        def needs_parse(request: Request) -> bool:
            # A caller's known entities are matched against the mention table, which needs it.
            return self.system.needs_parse or bool(request.entities or request.tokens)

        analysed = self.analyse(list(filter(needs_parse, requests)))
        for threshold, alike in groupby(requests, lambda request: request.threshold):
            system, run = with_threshold(self.system, threshold), list(alike)
            resolutions = system.resolve_all(islice(analysed, sum(map(needs_parse, run))))
            for request in run:
                if needs_parse(request):
                    yield Resolved(self, request, system, next(resolutions))
                    continue
                document, given = request.prose.parsed, request.mentions
                if given is None and system.gold_mentions:
                    given = document.mention_spans
                found = system.resolve_unparsed(document.without_chains(), given)
                yield Resolved(self, request, system, found)

    def analyse(self, requests: Sequence[Request]) -> Iterator[Tokens]:
        """Each request's words as spaCy parses them, with what the caller has said about them."""
        system, nlp = self.system, self._nlp
        documents = [request.prose.for_spacy() for request in requests if request.tokens is None]
        if not system.needs_parse:  # The parser must keep to the sentences that the system reads.
            documents = [with_sentences(document) for document in documents]
        if nlp is not None:
            check_components(nlp)
        parse = partial(analyse, gold_mentions=system.gold_mentions, language=system.language)
        runs = groupby(documents, self._syntax_of)
        parsed = (one for syntax, run in runs for one in parse([*run], syntax=syntax, nlp=nlp))
        for request in requests:
            tokens = next(parsed) if request.tokens is None else request.tokens
            if len(tokens.tags) != len(tokens):
                raise CorefkitError("A component of `nlp` merges or splits words. Remove it.")
            given = tokens.given_mentions if request.mentions is None else request.mentions
            words = request.prose.parsed.words
            yield replace(
                tokens, words=words, given_mentions=given, known_entities=request.entities
            )

    def language_warning(self, request: Request) -> str:
        own = "English" if self.system.language == "en" else f"in {self.system.language!r}"
        return _OTHER_LANGUAGE.format(own, request.other_language)

    def __repr__(self) -> str:
        return f"Resolver({self.system.name})"

    def _stream(
        self, shared: dict[str, Any], batches: Iterator[list[Item]], workers: Workers
    ) -> Iterator[Result]:
        with workers:
            for batch in workers.map(partial(self._results, shared), batches):
                yield from (self._handed_over(*pair) for pair in batch)

    def _results(self, shared: dict[str, Any], items: list[Item]) -> list[tuple[Request, Result]]:
        requests = [item.request(shared, self.request) for item in items]
        return [(one.request, one.result()) for one in self.resolve(requests)]

    def _handed_over(self, request: Request, result: Result) -> Result:
        if request.other_language and not self._has_warned:
            self._has_warned = True
            warn(f"{self.language_warning(request)}.")
        # Keeping the analysis would multiply a result's size, so explaining does it over.
        result._explain = lambda *known: next(self.resolve([request])).explanations(*known)
        return result


@dataclass
class Resolved:
    """What the system made of a request. Each later step is taken only if it is asked for."""

    resolver: Resolver
    request: Request
    system: System
    """The resolver's, with the request's threshold."""
    found: Resolution | Unparsed

    @cached_property
    def parsed(self) -> Resolution:
        if isinstance(self.found, Resolution):
            return self.found
        return self.found.with_parse(next(self.resolver.analyse([self.request])))

    @cached_property
    def final(self) -> Resolution | Unparsed:
        """With one chain for each entity that the caller knows, and singletons if wanted."""
        if self.request.singletons:
            return with_lone_names(with_known_entities(self.parsed))
        return with_known_entities(self.parsed) if self.request.entities else self.found

    def explanations(self, entities: list[Entity], links: list[Explanation]) -> list[Explanation]:
        document = self.request.prose.with_text().document
        document = replace(document, sentence_starts=self.found.sentence_starts)
        return Reasons(self.parsed, document, entities).explain(self.system, links)

    def result(self) -> Result:
        found, document = self.final, self.request.prose.with_text().document
        document = document.with_chains(found.chains)
        document.sentence_starts = found.sentence_starts
        table = found if isinstance(found, Unparsed) else found.mentions
        mentions = list(map(partial(mention_at, document), table.spans, table.heads))
        # A zero has no characters to point at, so only the document has it.
        spoken = {(one.start, one.end): one for one in mentions if one.start < one.end}
        clusters = [[spoken[span] for span in chain if span in spoken] for chain in found.chains]
        clusters = list(filter(None, clusters))
        links = sorted(
            Link(mentions[one.anaphor], mentions[one.antecedent], float(one.score), one.reason)
            for one in found.links
            if table.spans[one.anaphor] in spoken and table.spans[one.antecedent] in spoken
        )
        later = partial(self._rewriting, mentions)
        waits = isinstance(found, Unparsed) or self.system.language == UNPARSED
        paragraphs = paragraph_starts(self.request.prose.parsed)
        rewriting = later if waits else later()
        return Result(document, clusters, links, rewriting, paragraphs, self.explanations)

    def _rewriting(self, mentions: Sequence[Mention]) -> Rewriting:
        prose = self.request.prose.with_text()
        resolution = self.final if isinstance(self.final, Resolution) else self.parsed
        table, words = resolution.mentions, prose.parsed.words
        is_open = self.system.language == UNPARSED and not table.tokens.zeros
        if is_open and words and language_of(words) == "en":
            known = table.tokens.known_entities
            tokens = replace(analyse([prose.for_spacy()])[0], words=words, known_entities=known)
            table = Mentions(tokens, with_heads(tokens, table.spans))
            resolution = replace(resolution, mentions=table)
        elif self.system.language != "en":
            sites = Sites([], "'", "plain", 1.0) if is_open and not words else None
            return Rewriting(plain_entities(prose, resolution, mentions), sites, [])
        rewriter = Rewriter(prose, resolution, self.system.calibration_, mentions)
        entities, sites = rewriter.entities(), rewriter.sites()
        if self.request.other_language:  # Spanish "he" is a verb, and must not become a name.
            sites = sites._replace(sites=[])
        return Rewriting(entities, sites, rewriter.quotations(entities))


def with_threshold(system: System, threshold: float | None) -> System:
    if threshold is None:
        return system
    if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise CorefkitError(f"The threshold is a probability from 0 to 1, not {threshold!r}.")
    return configure(copy(system), threshold=threshold)
