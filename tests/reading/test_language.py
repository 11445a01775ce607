"""Another language is told only when it is clear."""

import pytest

from corefkit.reading.language import other_language

SPANISH = "Ayer he comprado una barca en el puerto , y la he pintado con mi hermano . "
ENGLISH = "She bought a boat in the harbour , and then she painted it with her brother . "
NORWEGIAN = "Han solgte båten sin fordi den var gammel og ikke kunne brukes lenger ."


@pytest.mark.parametrize(
    ("text", "expected", "found"),
    [
        (SPANISH, "en", "es"),
        (ENGLISH + SPANISH * 100, "en", "es"),
        (SPANISH * 60 + ENGLISH * 40, "en", None),
        ("安娜卖掉了她的船", "en", "zh"),
        ("Maria García López met José .", "en", None),
        ("", "en", None),
        (ENGLISH, "es", "en"),
        (NORWEGIAN, "nb", None),
        (SPANISH, "xx", None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_other_language(text, expected, found):
    assert other_language(text.split(), expected) == found
