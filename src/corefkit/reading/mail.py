"""Who writes each part of an e-mail, by its headers and its quoted replies."""

import email.policy
import re

from corefkit.reading.draft import Change, Draft, Line, blocks
from corefkit.reading.speakers import Found, Turn, label_changes
from corefkit.wordlists import first_names

_FIELD = re.compile(r"(From|To|Cc|Bcc|Subject|Date|Sent|Received|[A-Z]\w*(?:-\w+)+):\s*", re.I)
_SENDER = re.compile(r"[\"']?([^<>\[(\"\ufffc]*[^<>\[(\"'\s\ufffc])|<?([^\s<>]+)")
_DIVIDER = re.compile(r"-+ ?(?:Original|Forwarded) message ?-+|Begin forwarded message:", re.I)
_WROTE = re.compile(r"(?:\s*(?:<[^<>]*>|\([^()]*\)|\ufffc))?,?\s+(?:wrote|writes):$")
_WRITER = re.compile(
    r"(?:\b(?![AP]M\b|On\b|\w+day\b|UTC|GMT)[^\W\da-z][\w.'’-]*\s+(?:(?:van|von|de|der)\s+)*){0,3}"
    r"[^\W\d][\w.'’@-]*(?=\"?$)"
)
_QUOTED_PRINTABLE = re.compile(r"^Content-Transfer-Encoding: *quoted-printable", re.I | re.M)


def mail_text(data: bytes) -> str:
    """A mail file as a person reads it: the main headers, and one version of the body, decoded."""
    message = email.message_from_bytes(data, policy=email.policy.default)
    shown = ("From", "To", "Cc", "Date", "Subject")
    lines = [f"{name}: {message[name]}" for name in shown if name in message]
    body = message.get_body(("plain", "html"))
    if body and body.get_content_subtype() == "html":
        lines.append("Content-Type: text/html; charset=utf-8")
    return "\n".join([*lines, "", body.get_content() if body else ""])


def join_soft_breaks(draft: Draft) -> list[Change]:
    """Quoted-printable mail wraps with an "=", even inside a word, whose half is no pronoun."""
    if not _QUOTED_PRINTABLE.search(draft.text):
        return []
    return [Change(*found.span()) for found in re.finditer(r"=\r?\n", draft.text)]


def mail_turns(draft: Draft) -> Found:
    """Each depth of `>` marks has a writer, who resumes when a deeper quotation ends."""
    if not re.search("From:|FROM:|wrote:|writes:", draft.text):
        return [], []
    writers: dict[int, str] = {}
    turns, changes = [], []
    found = list(blocks(draft.lines()))
    for block, following in zip(found, [*found[1:], None], strict=False):
        depth = block[0].depth
        turns.append(Turn(block[0].start, writers.get(depth)))
        changes += [Change(one.body_start, one.end) for one in block if _DIVIDER.match(one.body)]
        if header := _header(block):
            start, name, end = header
            writers = {depth: _writer(draft.text[name[0] : name[1]])} | {
                outer: writer for outer, writer in writers.items() if outer < depth
            }
            turns.append(Turn(start, writers[depth]))
            changes += label_changes(start, name, end)
        if following and (attribution := _attribution(draft.text, block)):
            start, name = attribution
            has_details = re.search(r"[@\ufffc]|\d:\d\d", draft.text[start : block[-1].end])
            if following[0].depth > depth or has_details:
                writers[following[0].depth] = _writer(draft.text[name[0] : name[1]])
                turns.append(Turn(start, writers[following[0].depth]))
                changes += label_changes(start, name, block[-1].end)
    return (turns, changes) if writers else ([], [])


def _writer(name: str) -> str:
    """An address book's "Ruiz, Ana" is Ana Ruiz."""
    family, comma, given = " ".join(name.split()).partition(", ")
    is_inverted = comma and given.split()[0].lower() in first_names()
    return f"{given} {family}" if is_inverted else family + comma + given


def _header(block: list[Line]) -> tuple[int, tuple[int, int], int] | None:
    """Where the block's header fields start, where the sender's name is, and where they end."""
    fields = [(line, field) for line in block if (field := _FIELD.match(line.body))]
    for line, field in fields:
        is_mail = len(fields) > 1 or "@" in line.body or line is block[0]
        sender = field[1].lower() == "from" and _SENDER.match(line.body, field.end())
        if sender and is_mail and len(sender[0].split()) <= 5:
            first, last = sender.span(sender.lastindex or 0)
            final = fields[-1][0]
            folded = [one for one in block if one.start > final.start and one.indent > final.indent]
            end = (folded or [final])[-1].end
            return fields[0][0].body_start, (line.body_start + first, line.body_start + last), end
    return None


def _attribution(text: str, block: list[Line]) -> tuple[int, tuple[int, int]] | None:
    """Where a closing "On Monday, Ada wrote:" starts, and where its name is. It may be wrapped."""
    if not block[-1].body.endswith(("wrote:", "writes:")):
        return None
    opening = next((line for line in block[:-3:-1] if line.body.startswith("On ")), block[-1])
    start, end = opening.body_start, block[-1].end
    wrote = _WROTE.search(text, start, end) if end - start < 250 else None
    name = wrote and _WRITER.search(text, start, wrote.start())
    if not name or (name[0].islower() and "@" not in name[0]) or name[0] in ("He", "She", "I"):
        return None
    is_whole_line = opening.body.startswith("On ") or name.start() - start <= 1
    return (start, name.span()) if is_whole_line else None
