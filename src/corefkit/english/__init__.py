"""All that is particular to English: its words, its mentions and their columns, and its people."""

from corefkit.english import (  # noqa: F401 - they add columns
    agreement,
    demonyms,
    discourse,
    form,
    meaning,
    name_columns,
    salience,
    structure,
)
from corefkit.english.aliases import name_links, shared_name_links
from corefkit.english.constraints import CONSTRAINTS, people
from corefkit.english.detect import SCHEMES, detect
from corefkit.english.lexicon import COLUMNS
from corefkit.english.names import name_span
from corefkit.english.sieve import sieve  # noqa: F401 - it adds columns
from corefkit.english.speakers import narrator_links, speaker_labels, speaker_links
from corefkit.english.speech import speech_links
from corefkit.mentions import find_mentions  # noqa: F401
from corefkit.mentions.language import Language

LANGUAGE = Language(
    code="en",
    pipeline="en_core_web_md",
    schemes=SCHEMES,
    detect=detect,
    columns=COLUMNS,
    required_mentions=speaker_labels,
    speaker_links=lambda mentions: (*speaker_links(mentions), *narrator_links(mentions)),
    name_links=name_links,
    name_choices=shared_name_links,
    speech_links=speech_links,
    people=people,
    name_span=name_span,
    constraints=CONSTRAINTS,
)
