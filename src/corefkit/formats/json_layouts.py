"""Other tools' JSON layouts. Those with words are restated in e2e-coref's, and read as that is."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from typing import Any

from corefkit.document import Document, Span
from corefkit.formats import bracketed, standoff
from corefkit.formats.json_records import Record, is_table
from corefkit.formats.names import is_inside_word, with_part
from corefkit.formats.reading import LOOKS_LIKE_CHAINS, quoted
from corefkit.formats.standoff import is_identity

_NUMBERED_GROUP = re.compile(r"(.+)_[0-9]+")
# CoreNLP gives every word a speaker, which is a number unless the text names one.
_UNNAMED_SPEAKER = re.compile(r"(PER)?[0-9]+")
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


def in_words(record: Record) -> Iterator[Record]:
    """The documents of a layout whose sentences or words are objects. Others pass unchanged."""
    fields = record.fields
    sentences: Any = fields.get("sentences")
    if isinstance(sentences, dict) and is_table([*sentences.values()], object):
        # Hugging Face may hold a list of objects as an object of lists.
        rows = zip(*sentences.values(), strict=False)
        sentences = [dict(zip(sentences, row, strict=True)) for row in rows]
    if _are_objects(sentences, "words", "coref_spans"):
        yield from _from_hugging_face_ontonotes(record, sentences)
    elif _are_objects(sentences, "tokens") and "coref_chains" in fields:
        yield _from_coref_data(record, sentences)
    elif _are_objects(sentences, "tokens") and ("corefs" in fields or "index" in sentences[0]):
        yield _from_corenlp(record, sentences)
    elif _are_objects(fields.get("tokens"), "id", "start", "end") and not sentences:
        yield _from_spacy(record)
    else:
        yield record


def _are_objects(value: Any, *keys: str) -> bool:
    """Whether this is a list of objects, the first of which has these keys."""
    return bool(value) and is_table([value], dict) and value[0].keys() >= {*keys}


def _in_document(
    record: Record, sentences: list[list[Any]], chains: Any, notation: str, first: int, past: int
) -> list[list[list[int]]]:
    """Chains of [sentence, start, end] as e2e-coref counts them, over the whole document.

    The layout counts from `first`, and its ends lie `past` words past a mention's last word.
    """
    remedy = f"Give {notation}, counted from {first}, with the end {'ex' if past else 'in'}clusive."
    if not is_table(chains, list):
        raise record.error(f"{quoted(chains)} is not a list of chains of mentions. {remedy}")
    starts = list(accumulate(map(len, sentences), initial=0))

    def counted(mention: list[Any]) -> list[int]:
        if len(mention) == 3 and is_table([mention], int):
            sentence, start, end = (number - first for number in mention)
            if 0 <= sentence < len(sentences) and 0 <= start <= end - past < len(
                sentences[sentence]
            ):
                return [starts[sentence] + start, starts[sentence] + end - past]
        raise record.error(f"{quoted(mention)} is no mention of this document. {remedy}")

    return [list(map(counted, chain)) for chain in chains]


def from_preco(record: Record) -> Record:
    """A sentence of one space ends a paragraph."""
    if not is_table(record.fields.get("sentences"), str):
        raise record.error('PreCo\'s layout needs lists of words in "sentences".')
    sentences: list[list[str]] = record.fields["sentences"]
    kept = [words if "".join(words).strip() else [] for words in sentences]
    notation = '[sentence, first word, end] in "mention_clusters"'
    chains = _in_document(record, kept, record.fields["mention_clusters"], notation, 0, 1)
    return _restated(record, ["mention_clusters"], sentences=kept, clusters=chains)


def _from_hugging_face_ontonotes(record: Record, sentences: list[Any]) -> Iterator[Record]:
    """Each part is a document, with chain numbers of its own."""
    name, notation = record.name(), '[chain, first word, last word] in "coref_spans"'
    for part, group in groupby(sentences, lambda sentence: sentence.get("part_id")):
        words, speakers, chains = [], [], defaultdict(list)
        for number, sentence in enumerate(group):
            spans = sentence.get("coref_spans")
            if not (is_table([sentence.get("words")], str) and is_table(spans, int) and all(spans)):
                raise record.error(f'each sentence needs a list of "words", and {notation}.')
            words.append(sentence["words"])
            speakers.append([sentence.get("speaker")] * len(words[-1]))
            for chain, *edges in spans:
                chains[chain].append([number, *edges])
        yield _restated(
            record,
            ["document_id"],
            doc_key=name if part is None else with_part(name, str(part)),
            sentences=words,
            speakers=speakers,
            clusters=_in_document(record, words, [*chains.values()], notation, 0, 0),
        )


def _token_values(record: Record, sentences: list[Any], *keys: str) -> list[list[Any]]:
    """For each token, the first of these fields that it fills."""
    if not is_table([sentence.get("tokens") for sentence in sentences], dict):
        raise record.error('each sentence needs a list of objects in "tokens".')
    return [
        [next(filter(None, map(token.get, keys)), None) for token in sentence["tokens"]]
        for sentence in sentences
    ]


def _from_coref_data(record: Record, sentences: list[Any]) -> Record:
    """The layout that the coref-data sets on Hugging Face share."""
    words = _token_values(record, sentences, "text")
    speakers = [[one.get("speaker")] * len(one["tokens"]) for one in sentences]
    notation = '[sentence, first word, last word] in "coref_chains"'
    chains = _in_document(record, words, record.fields["coref_chains"] or [], notation, 0, 0)
    return _restated(record, ["coref_chains"], sentences=words, speakers=speakers, clusters=chains)


def _from_corenlp(record: Record, sentences: list[Any]) -> Record:
    corefs = record.fields.get("corefs") or {}
    if not (isinstance(corefs, dict) and is_table([*corefs.values()], dict)):
        raise record.error('"corefs" must map each chain\'s number to a list of mentions.')
    words = _token_values(record, sentences, "originalText", "word")
    speakers = [
        [None if _UNNAMED_SPEAKER.fullmatch(str(who)) else who for who in said]
        for said in _token_values(record, sentences, "speaker")
    ]
    keys = "sentNum", "startIndex", "endIndex"
    found = [[[*map(mention.get, keys)] for mention in chain] for chain in corefs.values()]
    chains = _in_document(record, words, found, "each mention's sentence, start and end", 1, 1)
    heads = [
        [first + mention["headIndex"] - mention["startIndex"], first, last + 1]
        for mentions, spans in zip(corefs.values(), chains, strict=True)
        for mention, (first, last) in zip(mentions, spans, strict=True)
        if isinstance(mention.get("headIndex"), int)
    ]
    return _restated(
        record,
        ["corefs", "docid"],
        doc_key=record.fields.get("docid"),
        sentences=words,
        speakers=speakers,
        clusters=chains,
        head2span=heads,
    )


def _from_spacy(record: Record) -> Record:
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

    def counted(span: Span) -> list[int]:
        if not token_edges.issuperset(span):
            problem = f"the span {list(span)} does not start and end where tokens do."
            raise record.error(f"{problem} Count characters, with the end exclusive.")
        return [bisect_left(starts, span[0]), bisect_left(starts, span[1]) - 1]

    marked = _edges(record, record.fields.get("sents") or [])
    breaks = sorted({0, len(tokens), *(bisect_left(starts, start) for start, _ in marked)})
    return _restated(
        record,
        ["tokens", "sents", "spans", "_"],
        sentences=[[text[a:b] for a, b in tokens[start:end]] for start, end in pairwise(breaks)],
        sentence_breaks=bool(marked),
        clusters=[list(map(counted, _edges(record, chain))) for chain in _spacy_chains(record)],
    )


def _spacy_chains(record: Record) -> Iterable[Any]:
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
    taken = ["span_clusters", "word_clusters", "document_id", "part_id"]
    restated = _restated(record, taken, doc_key=name, clusters=chains)
    return _in_sentences(restated, "cased_words")


def heads_in(record: Record) -> dict[Span, int] | None:
    """wl-coref's `head2span` lists [head, start, end]."""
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
