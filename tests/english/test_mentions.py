"""The mentions that the rules find, and their attributes."""

import pytest

from corefkit.english.cast import Cast
from corefkit.mentions import Gender


def row(table, text):
    return table.to_frame().set_index("text").loc[text]


def test_pronouns_phrases_names_and_conjuncts_are_found(table_of):
    table = table_of("Alice and her brother sold the old boat to a dealer in Leeds.")
    assert set(table.text) == {
        "Alice and her brother",
        "Alice",
        "her brother",
        "her",
        "the old boat",
        "a dealer in Leeds",
        "Leeds",
    }


@pytest.mark.parametrize(
    ("text", "refers"),
    [
        ("It is raining.", False),
        ("It is clear that we lost.", False),
        ("It seems that we lost.", False),
        ("The fog made it hard to drive.", False),
        ("It may be that the judge was ill.", False),
        ("It is strongly recommended to pin versions.", False),
        ("It is up to the team to decide.", False),
        ("It is worth noting that sales fell.", False),
        ("It does not follow that we must pay.", False),
        ("It was Ada who pulled the rope.", False),
        ("It was also announced that prices would rise.", False),
        ('The tool makes it "easy" for users to err.', False),
        ("However, it said that sales would fall.", True),
        ("It is red.", True),
        ("We sold it.", True),
    ],
)
def test_pleonastic_it_is_no_mention(table_of, text, refers):
    assert ("it" in table_of(text).head_word) == refers


def test_the_scheme_decides_on_appositions_and_possessives(table_of):
    text = "Maria Lopez, the mayor, praised Tom's plan."
    assert {"Maria Lopez , the mayor", "Tom 's"} <= set(table_of(text).text)
    assert {"Maria Lopez", "the mayor", "Tom"} <= set(table_of(text, "litbank").text)


@pytest.mark.parametrize(
    ("text", "mention", "expected"),
    [
        ("The waitress smiled.", "The waitress", {"gender": "female", "animacy": "animate"}),
        ("The doctor smiled.", "The doctor", {"gender": "unknown", "semantic_class": "person"}),
        ("Mr. Novak smiled.", "Mr. Novak", {"gender": "male", "kind": "name", "surname": "novak"}),
        ("The boats sank.", "The boats", {"number": "plural", "animacy": "inanimate"}),
        ("Tom and Lucy left.", "Tom and Lucy", {"number": "plural", "gender": "unknown"}),
        ("We hurt ourselves.", "ourselves", {"person": 1, "form": "reflexive", "role": "object"}),
        ("She flew to Paris.", "Paris", {"semantic_class": "location", "gender": "neuter"}),
        # No list holds these.
        ("Zorvelina Takacs smiled.", "Zorvelina Takacs", {"gender": "female"}),
        ("The vlogger smiled.", "The vlogger", {"kind": "nominal", "number": "singular"}),
        ("The xenobiologist smiled.", "The xenobiologist", {"semantic_class": "person"}),
    ],
)
def test_attributes(table_of, text, mention, expected):
    assert row(table_of(text), mention)[list(expected)].to_dict() == expected


def test_a_surname_takes_the_gender_of_its_full_name(table_of):
    assert (
        row(table_of("Clara Martin spoke first. Later Martin left."), "Martin").gender == "female"
    )


@pytest.mark.parametrize(
    ("text", "speaker"),
    [
        ('"I am tired," said Emma.', "emma"),
        ('Jack said, "I have lost."', "jack"),
        ("“Wait,” Rachel said. “I will drive.”", "rachel"),
        ("«I lost my key,» said Ada.", "ada"),
        ("Bob came in.\n\n— I lost my key, said Ada.", "ada"),
        ("Bob came in.\n\n– I lost my key, said Ada.", "ada"),
        ('"Go," said Ada.\n\n"No," said Bob.\n\n"Then I shall."', "ada"),
        ("I will drive.", ""),
    ],
)
def test_who_is_quoted(table_of, text, speaker):
    assert row(table_of(text), "I").voice == speaker


def test_an_unknown_column_lists_the_known_ones(table_of):
    with pytest.raises(AttributeError, match="head_word"):
        _ = table_of("Ada left.").head_wrod


def test_a_quoted_title_is_no_speech(table_of):
    assert not table_of('Ada sang "The Blue Boat" twice.').quote_turn.any()


def test_a_persons_columns_are_the_parts_of_the_parsed_name(table_of):
    table = table_of("Yesterday Dr. Willem de Vries spoke. Later Bill arrived with William Oakes.")
    assert list(row(table, "Dr. Willem de Vries")[["first_name", "surname"]]) == [
        "willem",
        "devries",
    ]
    assert row(table, "Bill").given_name == row(table, "William Oakes").given_name


def test_only_a_name_that_is_set_off_is_a_vocative(table_of):
    table = table_of('"Come in, Anna," said Peter. "I saw Martha."')
    assert list(table.text[table.is_vocative]) == ["Anna"]


def test_a_subject_is_understood_from_the_clause_above(table_of):
    table = table_of("Farmers wash apples before selling them.")
    assert row(table, "them").clause_subject == row(table, "Farmers")["head"]


def test_an_entitys_gender_is_the_vote_of_all_its_mentions(table_of):
    table = table_of("She came. He sat. He ate. The doctor left.")
    assert list(table.once(Cast).genders([0, 0, 0, 3])[[0, 3]]) == [Gender.MALE, Gender.UNKNOWN]
