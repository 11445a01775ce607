"""E-mail: decoding it, and who writes each part of it, by its headers and its quoted replies."""

import email.policy
import quopri
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from email import message_from_string
from email.charset import BASE64, QP, Charset
from email.headerregistry import HeaderRegistry
from itertools import chain, pairwise
from typing import Any

from corefkit.document import Document, Span
from corefkit.errors import CorefkitError, warn
from corefkit.reading.prose import BREAK, Change, Draft, Line, blocks
from corefkit.reading.speakers import PARTICLE, spoken_name, start_turn

# Headers are decoded as plain text. Parsing the address would drop the name in "a@x.org (Ada)".
# They are written back as they came.
_POLICY = email.policy.default.clone(
    header_factory=HeaderRegistry(use_default_map=False), refold_source="none", utf8=True
)
_ENCODINGS = {"base64": BASE64, "quoted-printable": QP}
_CHARSETS = {"us-ascii": "utf-8", "unknown-8bit": "utf-8", "iso-8859-1": "cp1252"}
"""Mail programs often name a charset and then write in a wider one."""
_ENVELOPE = re.compile(
    r"^From .{1,100}? [A-Z]\w\w [A-Z]\w\w ++\d\d? \d\d:\d\d.*+\n(?=[\w-]++:)", re.MULTILINE
)
"""The line before each mail of a mailbox."""
_HEADER = re.compile(r"^(?:[\w-]++:.*+\n(?:[ \t].*+\n)*+)++", re.MULTILINE)
_FROM = re.compile(r"^From: *+(.*+(?:\n[ \t].*+)*+)", re.MULTILINE | re.IGNORECASE)
_FIELD = re.compile(
    r"(From|To|B?cc|Subject|Date|Sent|Sender|Received|References|Importance|Attachments|Lines"
    r"|Newsgroups|Organization|Precedence|Status|[A-Z]\w*+(?:-\w++)++):\s*",
    re.IGNORECASE,
)
_SENDER = re.compile(
    r"\s*+(?:[^\s@]++(?:@| at )\S++ \((\w[^()]*+)\)"
    r"|[\"']?([^<>\[(\"\ufffc]*[^<>\[(\"'\s\ufffc])|<?([^\s<>]+))"
)
_DIVIDER = re.compile(r"-++ ?(?:Original|Forwarded) message ?-+|Begin forwarded message:", re.I)
_WROTE = re.compile(r"(?:\s*+(?:<[^<>]*+>|\([^()]*+\)|\ufffc))?,?\s++(?:wrote|writes):$")
_WRITER = re.compile(
    rf"(?:\b(?![AP]M\b|On\b|\w+day\b|UTC|GMT)[^\W\da-z][\w.'’-]*+\s++(?:(?:{PARTICLE})\s++)*){{0,3}}"
    r"[^\W\d][\w.'’@-]*+(?=\"?$)"
)
# A soft line break, or the bytes of one character, which a soft line break may part.
_QUOTED = re.compile(r"=\r?\n|=[C-F][\dA-F](?:(?:=\r?\n)?=[89AB][\dA-F]){0,3}|=[\dA-F]{2}")


@dataclass(repr=False)
class Mail(Document):
    """A raw document whose text is `mail_text` of a file's `data`."""

    data: bytes = b""


def mail_text(data: bytes) -> str:
    """A mail file as a person reads it: the main headers, and one version of the body, decoded."""
    return _laid_out(_parts_of(_mails(_as_ascii(data))))[0]


def has_base64_body(text: str) -> bool:
    parts = _parts_of(_mails(text)) if _is_raw_mail(text) else []
    return any(_has_text(part) and _encoding(part) == "base64" for part in parts)


def rewritten_mail(data: bytes, rewrite: Callable[[str, list[Span]], list[str]]) -> bytes:
    """The file with other bodies. `rewrite` gives them, from its text and their places in that."""
    mails, changed = _mails(_as_ascii(data)), dict[Any, str]()
    # A mail program shows the last of the alternatives, so that is rewritten as well as the first.
    for text, bodies in dict(_laid_out(_parts_of(mails, version)) for version in (0, -1)).items():
        for (span, part), body in zip(bodies.items(), rewrite(text, list(bodies)), strict=True):
            changed |= {part: body} if body != text[slice(*span)] else {}
    for part, body in changed.items():
        charset = Charset("utf-8")  # A name from elsewhere may not fit the part's own charset.
        charset.body_encoding = _ENCODINGS.get(_encoding(part))  # type: ignore[assignment]
        del part["Content-Transfer-Encoding"]
        part.set_payload(body, charset)
    policy = _POLICY.clone(linesep="\r\n" if b"\r\n" in data[:1000] else "\n")
    written = (one.as_bytes(bool(one.get_unixfrom()), policy) for one in mails)
    return b"".join(written) if changed else data.removeprefix(BOM_UTF8)


def _as_ascii(data: bytes) -> str:
    return data.removeprefix(BOM_UTF8).decode("ascii", "surrogateescape")


def _laid_out(parts: list[Any]) -> tuple[str, dict[Span, Any]]:
    """The text of these parts, and where each body stands in it."""
    pieces, bodies, start = [], dict[Span, Any](), 0
    for part in parts:
        shown = [name for name in ("From", "To", "Cc", "Date", "Subject") if name in part]
        header = "".join(f"{name}: {part[name]}\n" for name in shown)
        if part is parts[0] and _is_html(parts):
            header += "Content-Type: text/html; charset=utf-8\n"
        body = _decoded(part, part.get_payload(decode=True)) if _has_text(part) else ""
        for piece in filter(None, (header, body)):
            pieces.append(piece)
            bodies |= {(start, start + len(piece)): part} if piece is body else {}
            start += len(piece) + 1
    return "\n".join(pieces), bodies


def _mails(text: str) -> list[Any]:
    """One mail, or all those of a mailbox."""
    starts = [found.start() for found in _ENVELOPE.finditer(text)] if _ENVELOPE.match(text) else [0]
    spans = pairwise([*starts, len(text)])
    return [message_from_string(text[start:end], policy=_POLICY) for start, end in spans]


def _parts_of(messages: list[Any], version: int = 0) -> list[Any]:
    """The parts that have a sender or words to read. Of alternatives, the first is the plainest."""
    found = []
    for part in messages:
        inner = part.get_payload() if part.is_multipart() else []
        children = [parts for child in inner if (parts := _parts_of([child], version))]
        if children and part.get_content_subtype() == "alternative":
            children = [children[version]]
        found += [part] if "From" in part or _has_text(part) else []
        found += chain.from_iterable(children)
    return found


def _encoding(part: Any) -> str:
    return str(part.get("Content-Transfer-Encoding", "")).strip().lower()


def _has_text(part: Any) -> bool:
    # A multipart whose boundaries are missing is read as it stands.
    is_text = part.get_content_type().startswith(("text/plain", "text/html", "multipart/"))
    is_body = not part.is_multipart() and part.get_content_disposition() != "attachment"
    return is_text and is_body and bool(part.get_payload(decode=True).strip())


def _decoded(part: Any, data: bytes, errors: str = "strict") -> str:
    charset = part.get_content_charset("utf-8")
    try:
        return data.decode(_CHARSETS.get(charset, charset), errors)
    except (LookupError, ValueError) as error:
        fault = "is unknown" if isinstance(error, LookupError) else "does not fit its text"
        raise CorefkitError(
            f"The mail's charset, {charset!r}, {fault}. Save the mail as UTF-8 text."
        ) from None


def _is_html(parts: list[Any]) -> bool:
    """Whether all can be read as one page. That would run a later mail's headers together."""
    kinds = {part.get_content_subtype() for part in parts if _has_text(part)}
    return kinds == {"html"} and not any("From" in part for part in parts[1:])


def decode_mail(draft: Draft) -> bool:
    """Decode raw mail where it stands, so that offsets still slice it. Whether it is HTML."""
    text = draft.text
    if not _is_raw_mail(text):
        return False
    changes, position = [], 0
    # What cannot be decoded is read as it stands.
    with suppress(CorefkitError, ValueError, RecursionError):
        parts = _parts_of(_mails(text))
        for part in parts:
            for header in _HEADER.finditer(text, position) if "From" in part else ():
                if sender := _FROM.search(text, *header.span()):
                    changes.append(Change(position, header.start(), BREAK))
                    if "=?" in sender[1]:
                        changes += _in_place(draft, *sender.span(1), part["From"])
                    position = header.end()
                    break
            if _has_text(part):
                start = text.index(part.get_payload(), position)
                changes.append(Change(position, start, BREAK))
                position = start + len(part.get_payload())
                changes += _transfer_decoded(draft, part, start, position)
        if any(map(_has_text, parts)):
            draft.apply([*changes, Change(position, len(text))])
        return _is_html(parts)
    return False


def _is_raw_mail(text: str) -> bool:
    if not (header := _HEADER.match(text)) or _ENVELOPE.match(text):
        return bool(_ENVELOPE.match(text))
    is_whole = header[0].count("\n") > 1 and text.startswith(("\n", "\r\n"), header.end())
    return is_whole and bool(re.search(r"(?mi)^Content-T[\w-]+:", header[0]))


def _transfer_decoded(draft: Draft, part: Any, start: int, end: int) -> Iterator[Change]:
    if _encoding(part) == "base64":
        warn(
            "A mail's body is in base64, so it gets no edits and its mentions' texts are encoded. "
            "Decode it with Python's `email`, or give the mail to `corefkit predict` as a file."
        )
        body = _decoded(part, part.get_payload(decode=True), "replace")
        yield from _in_place(draft, start, end, body)
    elif _encoding(part) == "quoted-printable":
        for found in _QUOTED.finditer(draft.text, start, end):
            data = quopri.decodestring(found[0].encode())
            yield Change(*found.span(), _decoded(part, data, "replace"))


def _in_place(draft: Draft, start: int, end: int, decoded: str) -> list[Change]:
    """Lay decoded text over its longer encoding. No edit could be written into that."""
    draft.locked.append(draft.in_source(start, end))
    changes = [Change(at, at + 1, one) for at, one in zip(range(start, end), decoded, strict=False)]
    return [*changes, Change(start + len(changes), end)]


def mail_turns(draft: Draft, hides_fields: bool) -> Iterator[Change]:
    """Each depth of `>` marks has a writer, who resumes when a deeper quotation ends."""
    if not re.search("From:|FROM:|wrote:|writes:", draft.text):
        return
    writers: dict[int, str] = {}
    found = list(blocks(draft.lines()))
    for block, following in zip(found, [*found[1:], None], strict=False):
        depth = block[0].depth
        if writers:
            draft.turns[int(draft.starts[block[0].start])] = writers.get(depth)
        fields = _fields(block)
        for line, field in fields:
            sender = field == "from" and _SENDER.match(line.body[:200], line.body.index(":") + 1)
            if sender and (len(fields) > 1 or re.search("[@\ufffc]", line.body)):
                first, last = sender.span(sender.lastindex or 0)
                name = line.body[first:last].partition(" via ")[0].partition(" on behalf ")[0]
                writers = {outer: one for outer, one in writers.items() if outer < depth}
                writers[depth] = spoken_name(name)
                span = line.body_start + first, line.body_start + first + len(name)
                yield from start_turn(draft, (line.body_start, line.end), span, writers[depth])
                if hides_fields:
                    yield from (other.hidden("\n") for other, _ in fields if other is not line)
                    yield from (one.hidden() for one in block if _DIVIDER.fullmatch(one.body))
                break
        if following and (name_span := _attribution(draft.text, block, following[0])):
            start, first, last = name_span
            writer = writers[following[0].depth] = spoken_name(draft.text[first:last])
            yield from start_turn(draft, (start, block[-1].end), (first, last), writer)
        elif following and following[0].depth > depth and block[-1].body.endswith("wrote:"):
            writers.pop(following[0].depth, None)  # Somebody whom we cannot name is quoted.


def _fields(block: list[Line]) -> list[tuple[Line, str]]:
    """The block's header lines, with their fields' names. A folded line has none."""
    fields: list[tuple[Line, str]] = []
    indent = None
    for line in block:
        if indent is not None and line.indent > indent:
            fields.append((line, ""))
        else:
            field = _FIELD.match(line.body)
            indent = line.indent if field else None
            fields += [(line, field[1].lower())] if field else []
    return fields


def _attribution(text: str, block: list[Line], following: Line) -> tuple[int, int, int] | None:
    """Where a closing "On Monday, Ada wrote:" starts, and where its name is. It may be wrapped."""
    opening = next((line for line in block[:-3:-1] if line.body.startswith("On ")), block[-1])
    start, end = opening.body_start, block[-1].end
    if end - start > 250 or not block[-1].body.endswith(("wrote:", "writes:")):
        return None
    wrote = _WROTE.search(text, start, end)
    name = wrote and _WRITER.search(text, start, wrote.start())
    if not name or name[0].lower() in ("he", "she", "i", "we", "they"):
        return None
    has_details = re.search(r"[@\ufffc]|\d:\d\d", text[start:end])
    is_dated = opening.body.startswith("On ") and (has_details or name.start() - start < 30)
    is_name = not name[0].islower() or text.endswith(", ", 0, name.start())
    is_reply = has_details or (is_name and following.depth > opening.depth)
    return (start, *name.span()) if is_reply and (is_dated or name.start() - start <= 1) else None
