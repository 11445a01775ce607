"""JSON: e2e-coref's layout with its sub-word flavour, and the choice among all the layouts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from typing import Any

from corefkit.document import Chains, Document, Span
from corefkit.formats import bracketed
from corefkit.formats import json_layouts as layouts
from corefkit.formats.json_layouts import ANSWER_KEYS, TOKEN_KEYS
from corefkit.formats.json_records import Record, is_table, json_line, records
from corefkit.formats.names import genre_of, known_speakers, unescape
from corefkit.formats.reading import Findings, Reading, quoted
from corefkit.formats.text import MAX_DOCUMENT_LINES, Line

_OWN_KEYS = {"doc_key", "sentences", "speakers", "clusters", "genre", "sentence_breaks"}
_PREDICTED_KEYS = ("predicted_clusters", "pred_clusters", "predicted_char_clusters")
_DERIVED_KEYS = {"char_clusters", "head2span", "word_offsets", *_PREDICTED_KEYS}
_LOOKS_LIKE_CHAINS = re.compile(r"cluster|chain|coref")
_SEGMENT_MARKS = {"[CLS]", "[SEP]", "<s>", "</s>"}
_CHAINS = r"(?:(?:char|span|mention|coref)[-_ ]?)?(?:clusters?|chains?|corefs?)"
_PREDICTED = re.compile(
    rf"(?:{_CHAINS}[-_ ]?)?pred(?:s|ict|icted|ictions?)?(?:[-_ ]?{_CHAINS})?", re.IGNORECASE
)
_GOLD_KEYS = ("clusters", "char_clusters", "span_clusters", "mention_clusters")
# The layouts' readers take these, or they restate the chains in another unit.
_KNOWN_KEYS = {*_GOLD_KEYS, "clusters_token_offsets", "clusters_char_offsets", "word_clusters"}


def read(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    found = _in_words(records(lines, reading))
    for record in without_gold(list(found)) if reading.response else found:
        with reading.findings.carrying_on():
            yield document_of(record)


def _in_words(found: Iterable[Record]) -> Iterator[Record]:
    for record in found:
        with record.reading.findings.carrying_on():
            yield from layouts.in_words(record)


def document_of(record: Record) -> Document:
    """Tell the layout by its fields."""
    fields = record.fields
    if isinstance(fields.get("data"), dict) and record.first(*layouts.TASK_KEYS):
        return layouts.read_label_studio(record)
    if "cased_words" in fields:
        return _Tokenised(layouts.from_wl_coref(record)).document()
    if "mention_clusters" in fields and "clusters" not in fields:
        return _Tokenised(layouts.from_preco(record)).document()
    key, has_text = _chains_key(record), isinstance(fields.get("text"), str)
    for other in ("clusters", *_PREDICTED_KEYS):
        if other != key and other in fields:
            record.reading.note(record.line, f'"{key}" is read, and "{other}" is not')
    if has_text and key and "char" in key:
        return layouts.read_characters(record, key)
    if "sentences" in fields and (fields["sentences"] or not fields.get("text")):
        return _Tokenised(record).document()
    if isinstance(fields.get(record.first(*layouts.TOKEN_KEYS) or ""), list):
        return _Tokenised(layouts.from_flat_tokens(record)).document()
    if has_text and key:
        prefers_characters = key == "clusters" and "char_clusters" in fields
        return layouts.read_characters(record, "char_clusters" if prefers_characters else key)
    for name in layouts.ANSWER_KEYS:
        answer = fields.get(name)
        may_be_plain = record.reading.response and name != "text"  # A model may mark nothing.
        if isinstance(answer, str) and (may_be_plain or bracketed.CLOSING.search(answer)):
            return layouts.read_answer(record, name)
    raise record.error(
        f"this JSON object has the fields {quoted(list(fields))}, and no layout with those is "
        'read. Give each document "sentences" or "tokens" with "clusters", or "text" with '
        '"char_clusters".'
    )


def _chains_key(record: Record) -> str | None:
    return record.first("clusters", *_PREDICTED_KEYS, "char_clusters")


def lines_of(document: Document, findings: Findings) -> Iterator[str]:
    speakers = [speaker or "-" for speaker in document.speakers or [None] * len(document.words)]
    record: dict[str, Any] = {
        "doc_key": document.name,
        "sentences": document.sentences,
        "speakers": [speakers[start:end] for start, end in document.sentence_spans],
        "clusters": [[[start, end - 1] for start, end in chain] for chain in document.chains],
    }
    if document.genre and document.genre != genre_of(document.name):
        record["genre"] = document.genre
    if document.words and not document.sentence_starts:
        record["sentence_breaks"] = False
    if document.text is not None and (offsets := document.offsets) is not None:
        record["text"] = document.text
        if _found_in(document.text, document.words) != offsets:
            record["word_offsets"] = offsets
        record["char_clusters"] = [
            [[offsets[start][0], offsets[end - 1][1]] for start, end in chain]
            for chain in document.chains
        ]
    if document.source and isinstance(document.source.rows, dict):
        record |= {key: value for key, value in document.source.rows.items() if key not in record}
    yield json_line(record)


class _Tokenised:
    """A record in e2e-coref's layout, whose fields are checked as they are taken."""

    def __init__(self, record: Record) -> None:
        self._record, self._fields, self._error = record, record.fields, record.error
        self._line, self._reading = record.line, record.reading

    def document(self) -> Document:
        segments: Any = self._fields.get("sentences")
        if not is_table(segments, str):
            raise self._error(
                f'"sentences" holds {quoted(segments)}, but must be a list of sentences, each'
                " a list of words, as in "
                '{"doc_key": "a", "sentences": [["Ada", "left"]], "clusters": []}.'
            )
        tokens = [token for segment in segments for token in segment]
        if len(tokens) > MAX_DOCUMENT_LINES:
            raise self._error(
                f"the document is over the limit of {MAX_DOCUMENT_LINES:,} words. Split it."
            )
        name = self._record.name()
        genre = self._fields.get("genre")
        document = Document(name, tokens, genre=genre if isinstance(genre, str) else None)
        speakers = self._speakers(segments)
        self._record.checked("".join([str(genre), *tokens, *speakers]))
        if not all(tokens):
            raise self._error("a word is empty. Remove it, and count the spans again.")
        chains = self._chains(len(tokens))
        other_fields = None
        if "subtoken_map" in self._fields or tokens[:1] == ["[CLS]"]:
            chains = self._join_pieces(document, segments, speakers, chains)
        else:
            ends = accumulate((len(segment) for segment in segments if segment), initial=0)
            if self._fields.get("sentence_breaks") is not False:
                document.sentence_starts = list(ends)[:-1]
            document.speakers = known_speakers(speakers)
            document.heads = layouts.heads_in(self._record)
            self._align(document)
            taken = _OWN_KEYS | _DERIVED_KEYS
            original = self._record.original
            other_fields = {k: v for k, v in original.items() if k.strip().lower() not in taken}
        document.source = self._record.source(other_fields)
        return self._reading.finish(document, chains, [self._line] * len(document.words))

    def _speakers(self, segments: list[list[str]]) -> list[str]:
        speakers = self._fields.get("speakers")
        if not speakers:
            return [""] * sum(map(len, segments))
        if is_table([speakers], str) and len(speakers) == len(segments):  # One a sentence.
            speakers = [[who] * len(words) for who, words in zip(speakers, segments, strict=True)]
        typed = is_table(speakers, (str, int, type(None)))
        if not typed or list(map(len, speakers)) != list(map(len, segments)):
            raise self._error('"speakers" must have the shape of "sentences". Mend or remove it.')
        return ["" if who is None else str(who) for said in speakers for who in said]

    def _chains(self, count: int) -> Chains:
        key = _chains_key(self._record)
        others = [name for name in self._fields if name != key and _LOOKS_LIKE_CHAINS.search(name)]
        if key == "char_clusters" or (others and not key):
            raise self._error(
                f'the line has {quoted([*others, key][0])} but no "clusters". Give "clusters", as '
                "lists of [first word, last word] counted from 0 over the document."
            )
        for other in others:
            if other not in ("clusters", *_PREDICTED_KEYS) and self._fields[other]:
                self._reading.suspect(self._line, f"the field {quoted(other)}")
        clusters = self._fields.get(key or "")
        if clusters is None:
            return []
        if not is_table(clusters, list):
            raise self._error(f'"{key}" must be a list of chains, each a list of [start, end].')
        return [
            [(span[0], span[1] + 1) for span in chain if self._is_span(span, count)]
            for chain in clusters
        ]

    def _is_span(self, span: list[Any], count: int) -> bool:
        if len(span) != 2 or any(type(end) is not int for end in span):
            problem = "is not a pair of whole numbers"
        elif span[1] >= count:
            problem = f"runs past the document, which has {count} words"
        elif not 0 <= span[0] <= span[1]:
            problem = "starts before 0 or after its own end"
        else:
            return True
        self._reading.refuse(
            self._line,
            f"the span {quoted(span)} {problem}. Give [first word, last word], both inclusive, "
            "counted from 0 over the document.",
        )
        return False

    def _align(self, document: Document) -> None:
        """Words that stand in the line's own text are kept as they are. Others may be escaped."""
        text: Any = self._fields.get("text")
        offsets: Any = self._fields.get("word_offsets")
        if isinstance(text, str) and offsets is not None:
            are_pairs = is_table(offsets, int) and [*map(len, offsets)] == [2] * len(document.words)
            if not are_pairs or not all(0 <= start <= end <= len(text) for start, end in offsets):
                raise self._error(
                    '"word_offsets" must give each word its [start, end] in the text. '
                    "Mend or remove it."
                )
            document.text, document.offsets = text, [(start, end) for start, end in offsets]
        elif isinstance(text, str) and (offsets := _found_in(text, document.words)) is not None:
            document.text, document.offsets = text, offsets
        else:
            document.words = [unescape(word) for word in document.words]

    def _join_pieces(
        self, document: Document, segments: list[list[str]], speakers: list[str], chains: Chains
    ) -> Chains:
        """Make words of the document's sub-words, and count the spans in words."""
        pieces = document.words
        word_map = self._map("subtoken_map", pieces)
        sentence_map = self._map("sentence_map", pieces)
        bounds = pairwise(accumulate(map(len, segments), initial=0))
        edges = {at for start, end in bounds if start < end for at in (start, end - 1)}
        kept = [at for at, p in enumerate(pieces) if at not in edges or p not in _SEGMENT_MARKS]
        groups = [list(group) for _, group in groupby(kept, key=word_map.__getitem__)]
        document.words = [unescape(_word([pieces[at] for at in group])) for group in groups]
        document.speakers = known_speakers([speakers[group[0]] for group in groups])
        sentences = [sentence_map[group[0]] for group in groups]
        document.sentence_starts = [
            at for at, number in enumerate(sentences) if at == 0 or number != sentences[at - 1]
        ]
        word_of = {at: word for word, group in enumerate(groups) for at in group}
        for start, end in (span for chain in chains for span in chain):
            if start not in word_of or end - 1 not in word_of:
                raise self._error(
                    f"the span [{start}, {end - 1}] starts or ends on [CLS] or [SEP]. In a "
                    "sub-word file, spans count sub-words, those two included."
                )
        return [[(word_of[start], word_of[end - 1] + 1) for start, end in c] for c in chains]

    def _map(self, key: str, pieces: list[str]) -> list[int]:
        numbers: Any = self._fields.get(key)
        in_order = is_table([numbers], int) and numbers == sorted(numbers)
        if not in_order or len(numbers) != len(pieces):
            raise self._error(
                f'a sub-word document needs "{key}", with a number for each of its {len(pieces)} '
                "sub-words, never falling. Add it, or use the word-level file."
            )
        return list(numbers)


def _found_in(text: str, words: list[str]) -> list[Span] | None:
    """Where each word next stands in the text, or None if one does not."""
    offsets, end = [], 0
    for word in words:
        if (start := text.find(word, end)) < 0:
            return None
        offsets.append((start, end := start + len(word)))
    return offsets


def _word(pieces: list[str]) -> str:
    """WordPiece marks where a word goes on, and other tokenisers where one starts."""
    rest = "".join(piece.removeprefix("##") for piece in pieces[1:])
    return (pieces[0].lstrip("Ġ▁") + rest) or pieces[0]


def without_gold(records: list[Record]) -> Iterator[Record]:
    """The records with only the system's output. One that lacks it is left out, with a note.

    The field is chosen once for the whole file. Were it chosen record by record, a document that
    the system failed on would be scored by its gold chains.
    """
    field = _output_field(records)
    for record in records:
        value = record.fields.get(field or "")
        if field and (value is None or (isinstance(value, str) and not value.strip())):
            record.reading.note(record.line, f'a record with nothing in "{field}" is left out')
            continue
        read = field or record.first(*_GOLD_KEYS)
        for key, other in record.fields.items():
            is_gold = bool(field) and key in _GOLD_KEYS
            if (
                read
                and key != read
                and (is_gold or (key not in _KNOWN_KEYS and _may_be_output(other)))
            ):
                record.reading.note(record.line, f'"{read}" is read, and "{key}" is not')
        yield _with_only(record, field) if field else record


def _output_field(records: list[Record]) -> str | None:
    """The field with predicted chains, or else the one with a language model's brackets."""
    # Label Studio's list of `predictions`, in a task with `data`, has a reader of its own.
    fields = [item for one in records if "data" not in one.fields for item in one.fields.items()]
    predicted = (
        key
        for key, value in fields
        if _PREDICTED.fullmatch(key)
        and (value == [] or _is_chains(value) or re.search(_CHAINS, key))
    )
    answers = [
        (key, value)
        for key, value in fields
        if key in ANSWER_KEYS and key != "text" and isinstance(value, str)
    ]
    # A model that marked nothing has still answered, and must not be given the gold chains.
    answers.sort(key=lambda answer: not bracketed.CLOSING.search(answer[1]))
    return next(predicted, None) or next((key for key, _ in answers), None)


def _may_be_output(value: Any) -> bool:
    return bool(bracketed.CLOSING.search(value)) if isinstance(value, str) else _is_chains(value)


def _is_chains(value: Any) -> bool:
    return is_table(value, list) and any(value) and all(is_table(chain, int) for chain in value)


def _with_only(record: Record, field: str) -> Record:
    """The output goes where the record's layout has its chains, and is read in that unit."""
    value = record.fields[field]
    gone = {field, *_KNOWN_KEYS, *filter(_PREDICTED.fullmatch, record.fields)}
    if isinstance(value, str) and field in ANSWER_KEYS:
        gone |= {*ANSWER_KEYS, *TOKEN_KEYS, "sentences", "cased_words"}
    elif "cased_words" in record.fields:
        field = "span_clusters"
    elif "mention_clusters" in record.fields and "clusters" not in record.fields:
        field = "mention_clusters"
    else:
        field = "predicted_char_clusters" if "char" in field else "predicted_clusters"
    kept = {key: one for key, one in record.original.items() if key.strip().lower() not in gone}
    return replace(record, original=kept | {field: value})
