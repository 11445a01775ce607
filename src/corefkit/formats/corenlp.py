"""Stanford CoreNLP's XML. It is restated as CoreNLP's JSON, which holds the same."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from corefkit.document import Document
from corefkit.formats import jsonl
from corefkit.formats.json_records import Record
from corefkit.formats.names import is_number
from corefkit.formats.reading import Reading, quoted
from corefkit.formats.text import Line

SIGN = re.compile(r"(?:<[?!][^<>]*>\s*)*<root>\s*<document>")
_MENTION_KEYS = {
    "sentence": "sentNum",
    "start": "startIndex",
    "end": "endIndex",
    "head": "headIndex",
}


def read(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    # An XML declaration must come first, so the blank lines above it are dropped.
    lines = iter(lines)
    first = next((line for line in lines if line.text.strip()), Line(1, ""))
    if first.text.lstrip().startswith(("{", "[")):
        yield from jsonl.read(chain([first], lines), reading)
        return
    text = "".join([first.text.lstrip(), *(line.text for line in lines)])
    if "<!ENTITY" in text:
        raise reading.error(None, "CoreNLP's XML never declares entities. Remove these.")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        problem = f"the XML is not well formed ({expat.ErrorString(error.code)})."
        line = first.number + error.position[0] - 1
        raise reading.error(line, f"{problem} Check that the file is not cut short.") from error
    for document in root.iter("document"):
        if document.find("sentences") is None:
            found = quoted([element.tag for element in document])
            problem = f"the document has the elements {found}, and CoreNLP's has <sentences>."
            raise reading.error(first.number, f"{problem} Convert it to a format that is read.")
        yield from jsonl.documents_in(Record(_as_json(document), first.number, reading))


def _as_json(document: ElementTree.Element) -> dict[str, Any]:
    def token(element: ElementTree.Element) -> dict[str, str | None]:
        return {"word": element.findtext("word"), "speaker": element.findtext("Speaker")}

    def mention(element: ElementTree.Element) -> dict[str, int | str]:
        values = {key: element.findtext(tag, "").strip() for tag, key in _MENTION_KEYS.items()}
        return {key: int(value) if is_number(value) else value for key, value in values.items()}

    sentences = document.findall("sentences/sentence")
    chains = document.findall("coreference/coreference")
    return {
        "docId": document.findtext("docId", "").strip(),
        "sentences": [{"tokens": [*map(token, one.findall("tokens/token"))]} for one in sentences],
        "corefs": dict(enumerate(list(map(mention, one.iter("mention"))) for one in chains)),
    }
