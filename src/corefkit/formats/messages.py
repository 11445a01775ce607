"""A conversation as chat APIs write it: a list of messages, each with a role and a content."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from corefkit.document import Document
from corefkit.errors import CorefkitError
from corefkit.formats.reading import quoted

SEPARATOR = "\n\n"
# Instructions and data are no part of the talk, and a name from them must not reach a query.
_UNREAD_ROLES = ("system", "developer", "tool", "function", "ipython")


class Utterance(NamedTuple):
    """The characters of a chat's text that come from one message."""

    start: int
    end: int
    speaker: str
    message: int


@dataclass(repr=False)
class Chat(Document):
    """A raw document whose text is all that was said, with a blank line between the messages."""

    messages: list[dict[str, Any]] = field(default_factory=list)
    utterances: list[Utterance] = field(default_factory=list)
    record_key: str = "messages"
    """The field that holds the messages, if they were read from a file's record."""


def is_chat(value: Any) -> bool:
    return isinstance(value, (list, tuple)) and any(isinstance(one, Mapping) for one in value)


def as_chat(messages: Sequence[Any]) -> Chat:
    said, utterances, start = [], [], 0
    for number, message in enumerate(messages):
        role = message.get("role") if isinstance(message, Mapping) else None
        if not isinstance(role, str) or not _has_usual_content(message):
            raise CorefkitError(
                f'Message {number} is {quoted(message)}. Give each a "role", and a "content" that '
                "is a string, a list of parts or nothing."
            )
        if role.lower() not in _UNREAD_ROLES and (text := _text_of(message.get("content"))):
            speaker = str(message.get("name") or role)
            utterances.append(Utterance(start, start + len(text), speaker, number))
            said.append(text)
            start += len(text) + len(SEPARATOR)
    copies = [deepcopy(dict(message)) for message in messages]
    return Chat("text", [], text=SEPARATOR.join(said), messages=copies, utterances=utterances)


def _has_usual_content(message: Mapping[str, Any]) -> bool:
    """Some APIs have another name for it, and such a message must not pass for an empty one."""
    is_elsewhere = "content" not in message and message.keys() & {"parts", "text", "message"}
    return not is_elsewhere and isinstance(message.get("content"), str | list | None)


def _text_of(content: str | list[Any] | None) -> str:
    """Of a list of parts, those that are text, since a later message may refer to them."""
    if isinstance(content, str):
        return content
    texts = (part.get("text") if isinstance(part, Mapping) else part for part in content or ())
    return SEPARATOR.join(text for text in texts if isinstance(text, str))
