"""Mentions and their columns in any language, from Universal Dependencies and no list of words."""

from corefkit.mentions.language import Language
from corefkit.universal import speech, structure  # noqa: F401 - they add columns
from corefkit.universal.detect import SCHEMES, detect
from corefkit.universal.form import COLUMNS, name_span

LANGUAGE = Language(schemes=tuple(SCHEMES), detect=detect, columns=COLUMNS, name_span=name_span)
