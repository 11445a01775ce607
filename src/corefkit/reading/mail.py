"""E-mail: decoding it, and who writes each part of it, by its headers and its quoted replies."""

import email.policy
import quopri
import re
from collections.abc import Iterator
from contextlib import suppress
from email.headerregistry import HeaderRegistry
from email.message import Message
from typing import Any

from corefkit.errors import CorefkitError
from corefkit.reading.prose import Change, Draft, Line, blocks
from corefkit.reading.speakers import PARTICLE, spoken_name, start_turn

# Headers are decoded as plain text. Parsing the address would drop the name in "a@x.org (Ada)".
_POLICY = email.policy.default.clone(header_factory=HeaderRegistry(use_default_map=False))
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


def mail_text(data: bytes) -> str:
    """A mail file as a person reads it: the main headers, and one version of the body, decoded."""
    message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=_POLICY)
    parts, pieces = _parts(message), []
    for part in parts:
        shown = [name for name in ("From", "To", "Cc", "Date", "Subject") if name in part]
        header = "".join(f"{name}: {part[name]}\n" for name in shown)
        if part is message and _is_html(parts):
            header += "Content-Type: text/html; charset=utf-8\n"
        pieces += [header, _body(part)]
    return "\n".join(filter(None, pieces))


def _parts(part: Any) -> list[Message]:
    """The parts that have a sender or words to read. Of alternatives, the first is the plainest."""
    children = [_parts(child) for child in part.get_payload()] if part.is_multipart() else []
    if part.get_content_subtype() == "alternative":
        children = [child for child in children if child][:1]
    own = [part] if "From" in part or _body(part).strip() else []
    return own + [inner for child in children for inner in child]


def _body(part: Any) -> str:
    # A multipart whose boundaries are missing is read as it stands.
    is_text = part.get_content_type().startswith(("text/plain", "text/html", "multipart/"))
    if not is_text or part.is_multipart() or part.get_content_disposition() == "attachment":
        return ""
    charset = part.get_content_charset("utf-8")
    try:
        return part.get_payload(decode=True).decode(charset, "replace")
    except (LookupError, ValueError):
        raise CorefkitError(
            f"The mail's charset, {charset!r}, is unknown. Save the mail as UTF-8 text."
        ) from None


def _is_html(parts: list[Message]) -> bool:
    return {part.get_content_subtype() for part in parts if _body(part)} == {"html"}


def decode_mail(draft: Draft) -> bool:
    """Decode a raw mail where it stands, so that offsets still slice it. Whether it is HTML."""
    text = draft.text
    header = re.match(r"(?:From .*+\n)?(?:[\w-]++:.*+\n(?:[ \t].*+\n)*+){2,}+\r?\n", text)
    if not (header and re.search(r"(?mi)^Content-T[\w-]+:", header[0])):
        return False
    changes, position = [], header.end()
    with suppress(CorefkitError, UnicodeError):  # What cannot be decoded is read as it stands.
        parts = _parts(email.message_from_string(text))
        for part in filter(_body, parts):
            raw, encoding = str(part.get_payload()), part.get("Content-Transfer-Encoding", "")
            if (start := text.find(raw, position)) < 0:
                return False
            changes.append(Change(position, start, "\n\n"))
            position, charset = start + len(raw), part.get_content_charset("utf-8")
            if str(encoding).strip().lower() == "base64":
                changes += _in_place(draft, start, position, _body(part))
            elif str(encoding).strip().lower() == "quoted-printable":
                for found in _QUOTED.finditer(text, start, position):
                    decoded = quopri.decodestring(found[0].encode()).decode(charset, "replace")
                    changes.append(Change(*found.span(), decoded))
        if sender := re.search(r"(?mi)^From: *+(=\?.*\?=)", header[0]):
            name = str(_POLICY.header_factory("From", sender[1]))
            changes += _in_place(draft, *sender.span(1), name)
        draft.apply([*changes, Change(position, len(text))] if position > header.end() else [])
        return _is_html(parts)
    return False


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
