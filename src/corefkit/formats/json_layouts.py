"""Other tools' JSON layouts. Those with words are restated in e2e-coref's, and read as that is."""

from dataclasses import replace
from itertools import accumulate, groupby
from typing import Any

from corefkit.document import Document, Span
from corefkit.formats import bracketed, standoff
from corefkit.formats.json_records import Record, is_table
from corefkit.formats.names import with_part
from corefkit.formats.reading import quoted
from corefkit.formats.standoff import is_identity

TASK_KEYS = ("annotations", "completions", "predictions")
TOKEN_KEYS = ("tokens", "words", "document")
ANSWER_KEYS = (
    "response",
    "answer",
    "output",
    "completion",
    "generated_text",
    "generation",
    "model_output",
    "prediction",
    "text",
)


def from_preco(record: Record) -> Record:
    """Mentions are [sentence, first word, end], and a sentence of one space ends a paragraph."""
    sentences, clusters = record.fields.get("sentences"), record.fields["mention_clusters"]
    if not is_table(sentences, str) or not is_table(clusters, list):
        raise record.error('PreCo\'s layout needs lists in "sentences" and "mention_clusters".')
    kept: list[list[str]] = [
        words if "".join(words).strip() else [] for words in record.fields["sentences"]
    ]
    starts = list(accumulate(map(len, kept), initial=0))

    def in_document(mention: list[Any]) -> list[int]:
        if len(mention) == 3 and is_table([mention], int):
            sentence, start, end = mention
            if 0 <= sentence < len(kept) and 0 <= start < end <= len(kept[sentence]):
                return [starts[sentence] + start, starts[sentence] + end - 1]
        raise record.error(
            f'{quoted(mention)} in "mention_clusters" is no mention of this document. Give '
            "[sentence, first word, end], counted from 0, with the end exclusive."
        )

    chains = [list(map(in_document, chain)) for chain in clusters]
    return _restated(record, ["mention_clusters"], sentences=kept, clusters=chains)


def from_wl_coref(record: Record) -> Record:
    """One list of words, with each word's sentence in `sent_id`. Ends are exclusive."""
    fields = record.fields
    key = record.first("span_clusters", "clusters")
    clusters = fields.get(key or "") or []
    if not is_table(clusters, list) or not all(is_table(chain, int) for chain in clusters):
        raise record.error(f'"{key}" must be a list of chains, each a list of [start, end].')
    chains = [[[*span[:-1], span[-1] - 1] if span else [] for span in c] for c in clusters]
    name = record.name()
    name = with_part(name, str(fields["part_id"])) if "part_id" in fields else name
    taken = ["span_clusters", "word_clusters", "head2span", "document_id", "part_id"]
    restated = _restated(record, taken, doc_key=name, clusters=chains)
    return _in_sentences(restated, "cased_words")


def wl_coref_heads(record: Record) -> dict[Span, int] | None:
    """`head2span` lists [head, start, end]."""
    rows: Any = record.fields.get("head2span")
    rows = [row for row in rows if len(row) == 3] if is_table(rows, int) else []
    return {(start, end): head for head, start, end in rows if start <= head < end} or None


def from_flat_tokens(record: Record) -> Record:
    """One list of words, as fastcoref, AllenNLP and Maverick write it. Ends are inclusive."""
    if "clusters_token_offsets" in record.fields:
        taken = [key for key in record.fields if key.startswith("clusters_")]
        record = _restated(record, taken, clusters=record.fields["clusters_token_offsets"])
    return _in_sentences(record, record.first(*TOKEN_KEYS) or "")


def _in_sentences(record: Record, key: str) -> Record:
    words = record.fields[key]
    if not is_table([words], str):
        raise record.error(f'"{key}" must be a list of words, as in ["Ada", "left"].')

    def of_each_word(*keys: str) -> list[Any]:
        found = record.first(*keys)
        values = record.fields.get(found or "") or [None] * len(words)
        if not isinstance(values, list) or len(values) != len(words):
            raise record.error(f'"{found}" must have one value for each word. Mend or remove it.')
        return values

    numbers, speakers = of_each_word("sent_id", "sentence_map"), of_each_word("speakers", "speaker")
    groups = [list(group) for _, group in groupby(range(len(words)), numbers.__getitem__)]
    return _restated(
        record,
        [key, "sent_id", "sentence_map", "speaker"],
        sentences=[[words[at] for at in group] for group in groups],
        speakers=[[speakers[at] for at in group] for group in groups],
        sentence_breaks=None not in numbers,
    )


def _restated(record: Record, taken: list[str], **fields: Any) -> Record:
    gone = {*taken, *fields}
    kept = {key: value for key, value in record.original.items() if key.strip().lower() not in gone}
    return replace(record, original=kept | fields)


def read_characters(record: Record, key: str) -> Document:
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
    cut = [span for span in spans if any(_is_inside_word(text, edge) for edge in span)]
    if len(cut) > max(1, len(spans) / 2):
        raise record.error(
            f"most spans cut a word in two: {cut[0]} is {quoted(text[slice(*cut[0])])}. {remedy} "
            'For word numbers, give the words as "tokens".'
        )
    for _ in cut:
        record.reading.note(record.line, "a mention's offsets start or end inside a word")
    chains = [[(start, end) for start, end in chain] for chain in clusters]
    return standoff.document_of(record.name(), text, chains, record.source(), record.reading)


def _is_inside_word(text: str, edge: int) -> bool:
    return 0 < edge < len(text) and text[edge - 1 : edge + 1].isalpha()


def read_answer(record: Record, key: str) -> Document:
    """A language model's bracketed answer, saved in a field."""
    answer = bracketed.without_chatter(record.checked(record.fields[key]))
    source = replace(record.source(), format="brackets")
    return bracketed.document_of(record.name(), answer, source, record.reading)


def read_label_studio(record: Record) -> Document:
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
            identity = is_identity(_label(result) or "coreference")
            if identity is None:
                record.reading.unknown_link(record.line, _label(result))
            elif identity:
                links.append((str(result.get("from_id")), str(result.get("to_id"))))
    if any(key not in mentions for link in links for key in link):
        raise record.error("a relation does not join two spans of the text. Mend or remove it.")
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
