"""The JSON layouts that have words. A new one is a function and a row of `LAYOUTS`."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import accumulate, groupby, pairwise
from typing import Any, NamedTuple

from corefkit.document import Chains, Span
from corefkit.formats.json_records import Record, is_table
from corefkit.formats.names import with_part
from corefkit.formats.reading import LOOKS_LIKE_CHAINS, quoted, starts_of

TASK_KEYS = ("annotations", "completions", "predictions")
TOKEN_KEYS = ("tokens", "words", "document")
_NUMBERED_GROUP = re.compile(r"(.+)_[0-9]+")
# CoreNLP gives every word a speaker, which is a number unless the text names one.
_UNNAMED_SPEAKER = re.compile(r"(PER)?[0-9]+")


class Notation(NamedTuple):
    """How a layout writes a mention. Its numbers count from `first`."""

    by_sentence: bool = False
    exclusive: bool = False
    first: int = 0

    def chains(self, record: Record, chains: Any, sentences: list[list[Any]]) -> Chains:
        lengths = [*map(len, sentences)] if self.by_sentence else [sum(map(len, sentences))]
        starts = list(accumulate(lengths, initial=0))
        remedy = (
            f"Give chains of [{'sentence, ' * self.by_sentence}start, end] in whole numbers, "
            f"counted from {self.first}, with the end {'ex' if self.exclusive else 'in'}clusive."
        )
        if not is_table(chains, list):
            raise record.error(f"{quoted(chains)} is not a list of chains of mentions. {remedy}")

        def span(mention: list[Any]) -> Span | None:
            numbers = mention if self.by_sentence else [self.first, *mention]
            if len(numbers) == 3 and all(type(number) is int for number in numbers):
                sentence, start, end = (number - self.first for number in numbers)
                end += not self.exclusive
                if 0 <= sentence < len(lengths) and 0 <= start < end <= lengths[sentence]:
                    return starts[sentence] + start, starts[sentence] + end
            problem = f"{quoted(mention)} is no mention of this document of {starts[-1]} words."
            record.reading.refuse(record.line, f"{problem} {remedy}")
            return None

        return [list(filter(None, map(span, chain))) for chain in chains]


class Tokenised(NamedTuple):
    """One document of a record. Its words and speakers have not been checked yet."""

    sentences: Any
    speakers: Any = None
    """One for each sentence, or in the shape of `sentences`."""
    chains: Chains | None = None
    """None where they stand in one field, in the layout's notation."""
    name: str | None = None
    heads: dict[Span, int] | None = None
    marks_sentences: bool = True


def _e2e_coref(record: Record) -> Iterator[Tokenised]:
    fields = record.fields
    is_marked = fields.get("sentence_breaks") is not False
    yield Tokenised(fields["sentences"], fields.get("speakers"), marks_sentences=is_marked)


def _preco(record: Record) -> Iterator[Tokenised]:
    """A sentence of one space ends a paragraph."""
    sentences = record.fields["sentences"]
    if is_table(sentences, str):
        sentences = [words if "".join(words).strip() else [] for words in sentences]
    yield Tokenised(sentences, record.fields.get("speakers"))


def _flat(record: Record) -> Iterator[Tokenised]:
    """One list of words, as wl-coref, fastcoref, AllenNLP and Maverick write it."""
    fields = record.fields
    key = next(key for key in ("cased_words", *TOKEN_KEYS) if isinstance(fields.get(key), list))

    def of_each_word(*keys: str) -> list[Any]:
        found = record.first(*keys)
        values = fields.get(found or "") or [None] * len(fields[key])
        if not isinstance(values, list) or len(values) != len(fields[key]):
            raise record.error(f'"{found}" must have one value for each word. Mend or remove it.')
        return values

    if not is_table([fields[key]], str):
        raise record.error(f'"{key}" must be a list of words, as in ["Ada", "left"].')
    numbers, speakers = of_each_word("sent_id", "sentence_map"), of_each_word("speakers", "speaker")
    sentences = [slice(*edges) for edges in pairwise([*starts_of(numbers), len(numbers)])]
    has_parts = key == "cased_words" and "part_id" in fields
    yield Tokenised(
        [fields[key][sentence] for sentence in sentences],
        [speakers[sentence] for sentence in sentences],
        name=with_part(record.name(), str(fields["part_id"])) if has_parts else None,
        marks_sentences=None not in numbers,
    )


def _ontonotes(record: Record) -> Iterator[Tokenised]:
    """OntoNotes on Hugging Face. Each part is a document, with chain numbers of its own."""
    name = record.name()
    for part, group in groupby(_objects(record.fields["sentences"]), lambda s: s.get("part_id")):
        sentences, chains = list(group), defaultdict(list)
        for number, sentence in enumerate(sentences):
            spans = sentence.get("coref_spans") or []
            if not (is_table([sentence.get("words")], str) and is_table(spans, int) and all(spans)):
                expected = '"words", and [chain, first word, last word] in "coref_spans"'
                raise record.error(f"each sentence needs a list of {expected}.")
            for chain, *edges in spans:
                chains[chain].append([number, *edges])
        words = [sentence["words"] for sentence in sentences]
        yield Tokenised(
            words,
            [sentence.get("speaker") for sentence in sentences],
            Notation(by_sentence=True).chains(record, [*chains.values()], words),
            name if part is None else with_part(name, str(part)),
        )


def _coref_data(record: Record) -> Iterator[Tokenised]:
    """The layout that the coref-data sets on Hugging Face share."""
    words, chains = _token_values(record, "text"), record.fields["coref_chains"] or []
    speakers = [sentence.get("speaker") for sentence in _objects(record.fields["sentences"])]
    yield Tokenised(words, speakers, Notation(by_sentence=True).chains(record, chains, words))


def _corenlp(record: Record) -> Iterator[Tokenised]:
    corefs = record.fields.get("corefs") or {}
    if not (isinstance(corefs, dict) and is_table([*corefs.values()], dict)):
        raise record.error('"corefs" must map each chain\'s number to a list of mentions.')
    words = _token_values(record, "originalText", "word")
    speakers = [
        [None if _UNNAMED_SPEAKER.fullmatch(str(who)) else who for who in said]
        for said in _token_values(record, "speaker")
    ]
    keys = "sentNum", "startIndex", "endIndex"
    found = [[[*map(mention.get, keys)] for mention in chain] for chain in corefs.values()]
    chains = Notation(by_sentence=True, exclusive=True, first=1).chains(record, found, words)
    heads = {
        (start, end): head
        for mentions, spans in zip(corefs.values(), chains, strict=True)
        for mention, (start, end) in zip(mentions, spans, strict=False)
        if type(mention.get("headIndex")) is type(mention.get("startIndex")) is int
        and start <= (head := start + mention["headIndex"] - mention["startIndex"]) < end
    }
    name = record.checked(str(record.fields.get("docid") or ""))
    yield Tokenised(words, speakers, chains, name, heads)


def _objects(value: Any) -> list[dict[str, Any]]:
    """A list of objects, or none. Hugging Face may hold such a list as an object of lists."""
    if isinstance(value, dict) and is_table([*value.values()], object):
        return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=False)]
    return list(value) if is_table([value], dict) else []


def _token_values(record: Record, *keys: str) -> list[list[Any]]:
    """For each token of each sentence, the first of these fields that it fills."""
    sentences = [sentence.get("tokens") for sentence in _objects(record.fields["sentences"])]
    tokens = [_objects(sentence) for sentence in sentences]
    if any(given != [] and not found for given, found in zip(sentences, tokens, strict=True)):
        raise record.error('each sentence needs a list of objects in "tokens".')
    return [[next(filter(None, map(one.get, keys)), None) for one in some] for some in tokens]


def _spacy(record: Record) -> Iterator[Tokenised]:
    """`Doc.to_json()`. Every offset counts characters, and white space is no word."""
    text, tokens = record.fields.get("text"), _edges(record, record.fields["tokens"])
    if not isinstance(text, str):
        raise record.error('spaCy\'s layout needs the text that its offsets count, in "text".')
    # spaCy's tokens hold all of their text, but for one space after each.
    edges = [0, *(edge for token in tokens for edge in token), len(text)]
    gaps = {text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)}
    if edges != sorted(edges) or not gaps <= {"", " "}:
        raise record.error("the tokens do not fit the text. Use the text as spaCy was given it.")
    token_edges = set(edges[1:-1])
    tokens = [(start, end) for start, end in tokens if not text[start:end].isspace()]
    starts = [start for start, _ in tokens]

    def in_words(span: Span) -> Span:
        if not token_edges.issuperset(span) or span[0] > span[1]:
            problem = f"the span {list(span)} does not start and end where tokens do."
            raise record.error(f"{problem} Count characters, with the end exclusive.")
        return bisect_left(starts, span[0]), bisect_left(starts, span[1])

    marked = _edges(record, record.fields.get("sents") or [])
    breaks = sorted({0, len(tokens), *(bisect_left(starts, start) for start, _ in marked)})
    yield Tokenised(
        [[text[a:b] for a, b in tokens[start:end]] for start, end in pairwise(breaks)],
        chains=[list(map(in_words, _edges(record, chain))) for chain in _spacy_chains(record)],
        marks_sentences=bool(marked),
    )


def _spacy_chains(record: Record) -> list[Any]:
    """Span groups such as `coref_clusters_1`, or else the attribute that fastcoref sets."""
    groups, attributes = (record.fields.get(key) or {} for key in ("spans", "_"))
    if not (isinstance(groups, dict) and isinstance(attributes, dict)):
        raise record.error('in spaCy\'s layout, "spans" and "_" must each be an object.')
    families = defaultdict(list)
    for name in filter(LOOKS_LIKE_CHAINS.search, groups):
        if numbered := _NUMBERED_GROUP.fullmatch(name):
            families[numbered[1]].append(groups[name])
        else:
            record.reading.suspect(record.line, f"the span group {quoted(name)}")
    # spacy-experimental keeps each chain twice: by its head words, and by its whole phrases.
    whole = [name for name in families if "head" not in name] or list(families)
    if len(whole) > 1:
        raise record.error(f"the span groups {quoted(whole)} could each be the chains. Keep one.")
    chains = families[whole[0]] if whole else attributes.get("coref_clusters") or []
    return chains if isinstance(chains, list) else [chains]


def _edges(record: Record, spans: Any) -> list[Span]:
    if is_table([spans], dict):
        spans = [[span.get("start"), span.get("end")] for span in spans]
    if not is_table(spans, int) or any(len(span) != 2 for span in spans):
        raise record.error(f'{quoted(spans)} is not a list of spans, with "start" and "end".')
    return [(start, end) for start, end in spans]


class Layout(NamedTuple):
    sign: str
    """The fields that tell it. `a.b` is the field `b` of the objects in `a`."""
    read: Callable[[Record], Iterator[Tokenised]]
    fields: str = ""
    """Those that it reads or that restate its chains, with the one that holds the chains first."""
    notation: Notation = Notation()
    """For chains that `read` does not give, a system's among them."""


_FLAT = "sent_id sentence_map speaker"
_MAVERICK = f"clusters_token_offsets clusters_char_offsets clusters_token_text {_FLAT}"
_WL_COREF = f"span_clusters word_clusters cased_words document_id part_id {_FLAT}"
_PRECO = Notation(by_sentence=True, exclusive=True)
LAYOUTS = (
    Layout("sentences.words sentences.coref_spans", _ontonotes, "coref_spans document_id"),
    Layout("sentences.words sentences.part_id", _ontonotes, "coref_spans document_id"),
    Layout("sentences.tokens coref_chains", _coref_data, "coref_chains"),
    Layout("sentences.tokens corefs", _corenlp, "corefs docid"),
    Layout("sentences.tokens sentences.index", _corenlp, "corefs docid"),
    Layout("cased_words", _flat, _WL_COREF, Notation(exclusive=True)),
    Layout("sentences clusters", _e2e_coref),
    Layout("sentences mention_clusters", _preco, "mention_clusters", _PRECO),
    Layout("sentences", _e2e_coref),
    Layout("tokens.id tokens.start tokens.end", _spacy, "spans tokens sents _"),
    *(Layout(key, _flat, f"{_MAVERICK} {key}") for key in TOKEN_KEYS),
)
"""In the order in which they are tried."""


def layout_of(fields: dict[str, Any]) -> Layout | None:
    lists = ("cased_words", *TOKEN_KEYS)
    signs = {key for key, value in fields.items() if key not in lists or isinstance(value, list)}
    if fields.get("text") and not fields.get("sentences"):
        signs.discard("sentences")
    for key in ("sentences", "tokens"):
        signs.update(f"{key}.{inner}" for one in _objects(fields.get(key))[:1] for inner in one)
    return next((layout for layout in LAYOUTS if signs.issuperset(layout.sign.split())), None)
