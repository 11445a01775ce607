"""JSON: choosing a record's layout and the field with its chains, and writing e2e-coref's."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from typing import Any

from corefkit.document import Chains, Document, Span
from corefkit.formats import bracketed, standoff
from corefkit.formats.json_layouts import TASK_KEYS, Layout, Tokenised, layout_of
from corefkit.formats.json_records import Record, is_table, json_line, records
from corefkit.formats.names import genre_of, is_inside_word, unescape
from corefkit.formats.reading import Findings, Reading, quoted, starts_of
from corefkit.formats.text import MAX_DOCUMENT_LINES, Line

_PREDICTED_KEYS = ("predicted_clusters", "pred_clusters", "predicted_char_clusters")
_GOLD_KEYS = ("clusters", "char_clusters", "span_clusters", "mention_clusters")
# These are written anew or would be out of date, so they are not passed on as a user's own fields.
_OWN_KEYS = {"doc_key", "sentences", "speakers", "genre", "sentence_breaks", "word_offsets"}
_OWN_KEYS |= {"clusters", "char_clusters", "head2span", *_PREDICTED_KEYS}
_ANSWER = re.compile("response|answer|(model_)?output|completion|generat(ed_text|ion)|prediction")
_LOOKS_LIKE_CHAINS = re.compile(r"cluster|chain|coref")
_SEGMENT_MARKS = {"[CLS]", "[SEP]", "<s>", "</s>"}
_CHAINS = r"(?:(?:char|span|mention|coref)[-_ ]?)?(?:clusters?|chains?|corefs?)"
_PREDICTED = re.compile(
    rf"(?:{_CHAINS}[-_ ]?)?pred(?:s|ict|icted|ictions?)?(?:[-_ ]?{_CHAINS})?", re.IGNORECASE
)


def read(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    found: Iterable[Record] = records(lines, reading)
    output = _output_field(found := list(found)) if reading.response else None
    for record in found:
        value = record.fields.get(output or "")
        if output and (value is None or (isinstance(value, str) and not value.strip())):
            reading.note(record.line, f'a record with nothing in "{output}" is left out')
            continue
        with reading.findings.carrying_on():
            yield from documents_in(record, output)


def _output_field(records: list[Record]) -> str | None:
    """The field with predicted chains, or else the one with a language model's brackets.

    It is chosen once for the whole file. Were it chosen record by record, a document that the
    system failed on would be scored by its gold chains.
    """
    # Label Studio's list of `predictions`, in a task with `data`, has a reader of its own.
    fields = [item for one in records if "data" not in one.fields for item in one.fields.items()]
    predicted = (
        key
        for key, value in fields
        if _PREDICTED.fullmatch(key)
        and (value == [] or _is_chains(value) or re.search(_CHAINS, key))
    )
    # A model that marked nothing has still answered, and must not be given the gold chains.
    answers = [field for field in fields if _is_answer(*field)]
    answers.sort(key=lambda answer: not _may_be_output(answer[1]))
    return next(predicted, None) or next((key for key, _ in answers), None)


def _is_answer(key: str, value: Any) -> bool:
    return bool(_ANSWER.fullmatch(key)) and isinstance(value, str)


def _may_be_output(value: Any) -> bool:
    return bool(bracketed.CLOSING.search(value)) if isinstance(value, str) else _is_chains(value)


def _is_chains(value: Any) -> bool:
    return is_table(value, list) and any(value) and all(is_table(chain, int) for chain in value)


def documents_in(record: Record, output: str | None = None) -> list[Document]:
    """A record's documents. `output` is the field to read in place of its gold chains."""
    fields, layout = record.fields, layout_of(record.fields)
    if isinstance(fields.get("data"), dict) and record.first(*TASK_KEYS):
        return [_label_studio(record)]
    own = layout.fields.split() if layout else []
    key = output or record.first(*own[:1], "clusters", *_PREDICTED_KEYS, "char_clusters")
    rivals = (*_PREDICTED_KEYS, *(_GOLD_KEYS if output else ["clusters"]))
    for other in (other for other in fields if key and other != key):
        is_unknown = record.reading.response and other not in (*own, *_GOLD_KEYS)
        if other in rivals or (is_unknown and _may_be_output(fields[other])):
            record.reading.note(record.line, f'"{key}" is read, and "{other}" is not')
    if key and _is_answer(key, fields[key]):
        return [_answer(record, key)]
    if key and isinstance(fields.get("text"), str) and ("char" in key or not layout):
        has_both = key == "clusters" and "char_clusters" in fields
        return [_characters(record, "char_clusters" if has_both else key)]
    if layout:
        return [_tokenised(record, layout, found, key) for found in layout.read(record)]
    for name in [*filter(_ANSWER.fullmatch, fields), "text"]:
        if isinstance(answer := fields.get(name), str) and bracketed.CLOSING.search(answer):
            return [_answer(record, name)]
    raise record.error(
        f"this JSON object has the fields {quoted(list(fields))}, and no layout with those is "
        'read. Give each document "sentences" or "tokens" with "clusters", or "text" with '
        '"char_clusters".'
    )


def _tokenised(record: Record, layout: Layout, found: Tokenised, key: str | None) -> Document:
    """Check what a layout gave, and take the chains from the field `key`."""
    fields, reading, sentences = record.fields, record.reading, found.sentences
    if not is_table(sentences, str) or not all(map(all, sentences)):
        raise record.error(
            f'"sentences" holds {quoted(sentences)}, but must be lists of words, none of them '
            'empty, as in {"doc_key": "a", "sentences": [["Ada", "left"]], "clusters": []}.'
        )
    words = [word for sentence in sentences for word in sentence]
    reading.limit(record.line, len(words), MAX_DOCUMENT_LINES, "words in a document")
    name, speakers = found.name or record.name(), _speakers(record, found)
    genre = fields["genre"] if isinstance(fields.get("genre"), str) else None
    record.checked("".join([genre or "", *words, *speakers]))
    own = layout.fields.split()
    taken = {*_OWN_KEYS, *own, key, *(_GOLD_KEYS if key and _PREDICTED.fullmatch(key) else ())}
    others = {k: v for k, v in record.original.items() if k.strip().lower() not in taken}
    chains, heads = found.chains, found.heads
    if chains is None or (key and key not in own):
        _check_other_chains(record, key, [*others] if words else [])
        chains = layout.notation.chains(record, fields.get(key or "") or [], sentences)
        heads = _heads(fields.get("head2span"))
    if "subtoken_map" in fields or words[:1] == ["[CLS]"]:
        return _from_pieces(record, name, sentences, chains, speakers, genre)
    offsets = _offsets(record, words)
    starts = [*accumulate(filter(None, map(len, sentences)), initial=0)][:-1]
    return reading.document(
        name,
        record.source(others),
        # Words that stand in the record's own text are kept as they are. Others may be escaped.
        words if offsets is not None else [unescape(word) for word in words],
        chains,
        speakers=speakers,
        sentence_starts=starts if found.marks_sentences else [],
        genre=genre,
        text=None if offsets is None else fields["text"],
        offsets=offsets,
        heads=heads or None,
    )


def _check_other_chains(record: Record, key: str | None, others: list[str]) -> None:
    """Annotation in a field that is not read must not pass for a document with no chains."""
    unread = [name for name in others if _LOOKS_LIKE_CHAINS.search(name.lower())]
    if (unread and not key) or "char" in (key or ""):
        raise record.error(
            f'the line has {quoted(key or unread[0])} but no "clusters". Give "clusters", as '
            "lists of [first word, last word] counted from 0 over the document."
        )
    for name in others:
        if record.original[name] and (name in unread or (name == "mentions" and not key)):
            record.reading.suspect(record.line, f"the field {quoted(name)}")


def _speakers(record: Record, found: Tokenised) -> list[str]:
    lengths, kinds = [*map(len, found.sentences)], (str, int, type(None))
    speakers = found.speakers or [None] * len(lengths)
    if is_table([speakers], kinds) and len(speakers) == len(lengths):  # One a sentence.
        speakers = [[who] * length for who, length in zip(speakers, lengths, strict=True)]
    if not is_table(speakers, kinds) or [*map(len, speakers)] != lengths:
        raise record.error('"speakers" must have the shape of "sentences". Mend or remove it.')
    return ["" if who is None else str(who) for said in speakers for who in said]


def _heads(rows: Any) -> dict[Span, int]:
    """wl-coref's `head2span` lists [head, start, end]."""
    rows = [row for row in rows if len(row) == 3] if is_table(rows, int) else []
    return {(start, end): head for head, start, end in rows if start <= head < end}


def _offsets(record: Record, words: list[str]) -> list[Span] | None:
    """Where the words stand in the record's text, if it has one that holds them."""
    text, offsets = record.fields.get("text"), record.fields.get("word_offsets")
    if not isinstance(text, str) or offsets is None:
        return _found_in(text, words) if isinstance(text, str) else None
    are_pairs = is_table(offsets, int) and [*map(len, offsets)] == [2] * len(words)
    if not are_pairs or not all(0 <= start <= end <= len(text) for start, end in offsets):
        raise record.error('"word_offsets" must hold a [start, end] a word. Mend or remove it.')
    return [(start, end) for start, end in offsets]


def _found_in(text: str, words: list[str]) -> list[Span] | None:
    """Where each word next stands in the text, or None if one does not."""
    offsets, end = [], 0
    for word in words:
        if (start := text.find(word, end)) < 0:
            return None
        offsets.append((start, end := start + len(word)))
    return offsets


def _from_pieces(
    record: Record,
    name: str,
    segments: list[list[str]],
    chains: Chains,
    speakers: list[str],
    genre: str | None,
) -> Document:
    """Make words of a document's sub-words, and count the spans in words."""
    pieces = [piece for segment in segments for piece in segment]
    for key in ("subtoken_map", "sentence_map"):
        numbers: Any = record.fields.get(key)
        in_order = is_table([numbers], int) and numbers == sorted(numbers)
        if not in_order or len(numbers) != len(pieces):
            raise record.error(
                f'a sub-word document needs "{key}", with a number for each of its {len(pieces)} '
                "sub-words, never falling. Add it, or use the word-level file."
            )
    bounds = pairwise(accumulate(map(len, segments), initial=0))
    edges = {at for start, end in bounds if start < end for at in (start, end - 1)}
    kept = [at for at, piece in enumerate(pieces) if at not in edges or piece not in _SEGMENT_MARKS]
    groups = [list(group) for _, group in groupby(kept, record.fields["subtoken_map"].__getitem__)]
    word_of = {at: word for word, group in enumerate(groups) for at in group}
    for start, end in (span for chain in chains for span in chain):
        if start not in word_of or end - 1 not in word_of:
            raise record.error(
                f"the span [{start}, {end - 1}] starts or ends on [CLS] or [SEP]. In a "
                "sub-word file, spans count sub-words, those two included."
            )
    return record.reading.document(
        name,
        record.source(),
        [unescape(_word([pieces[at] for at in group])) for group in groups],
        [[(word_of[start], word_of[end - 1] + 1) for start, end in chain] for chain in chains],
        speakers=[speakers[group[0]] for group in groups],
        sentence_starts=starts_of([record.fields["sentence_map"][group[0]] for group in groups]),
        genre=genre,
    )


def _word(pieces: list[str]) -> str:
    """WordPiece marks where a word goes on, and other tokenisers where one starts."""
    rest = "".join(piece.removeprefix("##") for piece in pieces[1:])
    return (pieces[0].lstrip("Ġ▁") + rest) or pieces[0]


def _characters(record: Record, key: str) -> Document:
    """`text` with chains of character offsets, as fastcoref and `predict` write them."""
    text, clusters = record.checked(record.fields["text"]), record.fields[key] or []
    remedy = "Give [start, end] in characters of the text, with the end exclusive."
    if not is_table(clusters, list):
        raise record.error(f'"{key}" must be a list of chains, each a list of spans. {remedy}')
    spans = [span for chain in clusters for span in chain]
    for span in spans:
        is_pair = len(span) == 2 and all(type(edge) is int for edge in span)
        if not (is_pair and 0 <= span[0] < span[1] <= len(text) and text[slice(*span)].strip()):
            raise record.error(f"the span {quoted(span)} covers no word of the text. {remedy}")
    # Word numbers, inclusive ends and byte offsets all show as spans that cut words apart.
    cut = [span for span in spans if any(is_inside_word(text, edge) for edge in span)]
    if len(cut) > max(1, len(spans) / 2):
        raise record.error(
            f"most spans cut a word in two: {cut[0]} is {quoted(text[slice(*cut[0])])}. {remedy} "
            'For word numbers, give the words as "tokens".'
        )
    for _ in cut:
        record.reading.note(record.line, "a mention's offsets start or end inside a word")
    chains = [[(start, end) for start, end in chain] for chain in clusters]
    return standoff.document_of(record.name(), text, chains, record.source(), record.reading)


def _answer(record: Record, key: str) -> Document:
    """A language model's bracketed answer, saved in a field."""
    answer = bracketed.without_chatter(record.checked(record.fields[key]))
    source = replace(record.source(), format="brackets")
    return bracketed.document_of(record.name(), answer, source, record.reading)


def _label_studio(record: Record) -> Document:
    """A task of Label Studio's JSON export: labelled spans, and relations between them."""
    data = record.fields["data"]
    results = _label_studio_results(record)
    texts = [key for key, value in data.items() if isinstance(value, str)]
    named = [key for key in [*(r.get("to_name") for r in results), "text"] if key in texts]
    if not texts:
        raise record.error('the task has no text in "data". Export a project that labels text.')
    text = data[named[0]] if named else max((data[key] for key in texts), key=len)
    mentions: dict[str, standoff.Marked] = {}
    links = []
    for number, result in enumerate(results):
        value = result.get("value")
        if isinstance(value, dict) and type(value.get("start")) is type(value.get("end")) is int:
            start, end = value["start"], value["end"]
            # Label Studio writes a line break in the quoted words as a backslash and an n.
            words = str(value.get("text", text[start:end]))
            words = words if words in text else words.replace("\\n", "\n")
            marked = standoff.Marked(record.line, [(start, end)], words, _label(value))
            mentions.setdefault(str(result.get("id", number)), marked)
        elif result.get("type") == "relation":
            ends = str(result.get("from_id")), str(result.get("to_id"))
            if standoff.is_identity(_label(result) or "coreference", record.line, record.reading):
                links.append(ends)
    if strays := [link for link in links if not mentions.keys() >= {*link}]:
        raise record.error(standoff.stray_link(" ".join(strays[0])))
    name = replace(record, original={"id": record.fields.get("id")} | data).name()
    return standoff.annotated_document(
        name, record.checked(text), mentions, links, record.source(), record.reading
    )


def _label(item: dict[str, Any]) -> str:
    labels = item.get("labels")
    return str(labels[0]) if labels and isinstance(labels, list) else ""


def _label_studio_results(record: Record) -> list[dict[str, Any]]:
    """One annotator's work, or for a response that nobody annotated, a model's."""
    keys = ["annotations", "completions", *["predictions"] * record.reading.response]
    versions: Any = next(filter(None, map(record.fields.get, keys)), [])
    if not is_table([versions], dict) or not is_table([v.get("result") for v in versions], dict):
        raise record.error('each annotation needs a list in "result". Export the project as JSON.')
    versions = [version for version in versions if not version.get("was_cancelled")]
    if len(versions) > 1:
        message = "a task has several annotations; the ground truth is read, or else the first"
        record.reading.note(record.line, message)
    versions.sort(key=lambda version: not version.get("ground_truth"))
    return list(versions[0]["result"]) if versions else []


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
