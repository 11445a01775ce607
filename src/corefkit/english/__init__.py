"""All that is particular to English: its words, its mentions and their columns, and its people."""

from corefkit.english import agreement, sieve  # noqa: F401 - they add columns
from corefkit.english.aliases import name_links, shared_name_links
from corefkit.english.constraints import CONSTRAINTS, people
from corefkit.english.detect import SCHEMES, detect, missed_names
from corefkit.english.lexicon import COLUMNS
from corefkit.english.names import name_span
from corefkit.english.speakers import speaker_labels, speaker_links, speech_links
from corefkit.mentions.language import Language

LANGUAGE = Language(
    schemes=SCHEMES,
    detect=detect,
    columns=COLUMNS,
    required_mentions=lambda tokens: speaker_labels(tokens) + missed_names(tokens),
    speaker_links=speaker_links,
    name_links=name_links,
    name_choices=shared_name_links,
    speech_links=speech_links,
    people=people,
    name_span=name_span,
    constraints=CONSTRAINTS,
)
