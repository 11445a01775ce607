"""The systems of rules, on worked examples and on the sample corpus."""

import runpy
from functools import cache
from pathlib import Path

import pytest

import corefkit
from corefkit.english.detect import detect
from corefkit.errors import CorefkitWarning
from corefkit.evaluation import score
from corefkit.features import extract
from corefkit.syntax.analysis import analyse
from corefkit.syntax.pipeline import load_pipeline
from corefkit.syntax.text import tokenise
from corefkit.systems import make_system
from corefkit.systems.catalogue import UNTRAINED

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "data" / "sample"


@cache
def analysed(text):
    return analyse([tokenise(load_pipeline(), text)])[0]


def links(system, text, **settings):
    """(anaphor, antecedent, reason) for each link."""
    resolution = make_system(system, **settings).resolve(analysed(text))
    words = resolution.mentions.text
    return [(words[link.anaphor], words[link.antecedent], link.reason) for link in resolution.links]


def explanation(system, text, antecedent, anaphor):
    system = make_system(system)
    resolution = system.resolve(analysed(text))
    row = resolution.mentions.text.tolist().index
    return system.explain(resolution, [(row(antecedent), row(anaphor))])[0]


@pytest.fixture(scope="module")
def documents():
    return corefkit.read(SAMPLE / "train")


@pytest.mark.parametrize(
    ("text", "link"),
    [
        ('"I am tired," said Mary.', ("Mary", "I", "speakers")),
        ("A storm came. The storm passed.", ("The storm", "A storm", "exact_match")),
        (
            "The World Health Organization met today. Doctors praised the WHO.",
            ("the WHO", "The World Health Organization", "precise_constructs"),
        ),
        ("Mary Jones won. Jones smiled.", ("Jones", "Mary Jones", "precise_constructs")),
        ("A red boat sank. The boat was old.", ("The boat", "A red boat", "strict_head")),
        (
            "A boat with a motor was stolen. The motor boat was old.",
            ("The motor boat", "A boat with a motor", "head_and_words"),
        ),
        (
            "A boat sank. The boat, which was old, had a leak.",
            ("The boat , which was old", "A boat", "head_and_modifiers"),
        ),
        (
            "Toyota Motor Corporation hired workers. Investors praised Toyota.",
            ("Toyota", "Toyota Motor Corporation", "relaxed_head"),
        ),
        ("Tom met Mary. She smiled.", ("She", "Mary", "pronouns")),
    ],
)
def test_each_pass_of_the_sieve_signs_its_link(text, link):
    assert links("sieve", text) == [link]


@pytest.mark.parametrize(
    "text",
    [
        "The boat sank. A boat came.",
        "The red boat sank. The blue boat came.",
        "Mary Jones won. Susan Jones lost.",
        "My brother won. Your brother lost.",
        "Mary saw her.",
        "Mary is the captain.",
    ],
)
def test_the_sieve_keeps_these_apart(text):
    assert links("sieve", text) == []


def test_a_cluster_pools_what_its_mentions_show():
    text = "The doctor washed her hands. The doctor thanked Peter. He smiled."
    assert ("He", "Peter", "pronouns") in links("sieve", text)
    assert ("He", "The doctor", "pronouns") in links(
        "sieve", "The doctor thanked Peter. He smiled."
    )


def test_a_name_that_a_quotation_has_joined_still_finds_its_antecedent():
    found = links("sieve", 'Mary came in. "I am tired," said Mary.')
    assert ("Mary", "Mary", "exact_match") in found


def test_speakers_take_turns():
    turns = {"Ada_Lee": "I saw you .", "Bo": "You saw me . Ada Lee lies ."}
    words = " ".join(turns.values()).split()
    speakers = [speaker for speaker, said in turns.items() for _ in said.split()]
    document = corefkit.Document("talk", words, [0, 4, 8], speakers=speakers)
    chains = make_system("sieve").predict([document])[0].chains
    assert [(0, 1), (4, 5), (8, 10)] in chains


@pytest.mark.parametrize("scheme", ["ontonotes", "litbank"])
@pytest.mark.parametrize(
    ("text", "anaphor"),
    [
        ("Mary is a captain.", "a captain"),
        ("Mary, the captain, waved.", "the captain"),
        ("Italy voted. The Italians cheered.", "The Italians"),
    ],
)
def test_predicates_are_linked_only_by_option(text, anaphor, scheme):
    assert links("sieve", text, scheme=scheme) == []
    found = links("sieve", text, scheme=scheme, predicates=True)
    assert [(link[0], link[2]) for link in found] == [(anaphor, "precise_constructs")]


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("We met actress Ada Lee .", [(2, 5), (2, 3)]),
        ("We met a man who sings .", [(2, 6), (4, 5)]),
    ],
)
def test_a_given_role_or_relative_pronoun_joins_the_phrase_around_it(text, spans):
    document = corefkit.Document("given", text.split(), [0], [[span] for span in spans])
    for predicates, chains in ((True, [sorted(spans)]), (False, [])):
        sieve = make_system("sieve", predicates=predicates, gold_mentions=True)
        assert sieve.predict([document])[0].chains == chains


def test_passes_can_be_chosen():
    text = "A storm came. The storm passed. It was over."
    assert [link[2] for link in links("sieve", text)] == ["exact_match", "pronouns"]
    assert [link[2] for link in links("sieve", text, passes="strict_head, speakers")] == [
        "strict_head"
    ]
    sieve = make_system("sieve", predicates=True).with_parts(["pronouns"])
    assert (list(sieve.parts()), sieve.predicates) == (["pronouns"], True)


@pytest.mark.parametrize(
    ("model", "setting", "advice"),
    [
        ("sieve", "passes=exact", "Choose from speakers, exact_match"),
        ("sieve", "passes=", "no pass named"),
        ("sieve", "predicates=maybe", "true or false"),
        ("clustering", "radius=0", "above 0"),
        ("clustering", "radius=wide", "above 0"),
        ("hobbs", "scheme=muc", "ontonotes or litbank"),
    ],
)
def test_a_wrong_setting_is_refused(cli, model, setting, advice):
    result = cli("eval", SAMPLE, "--model", model, "--set", setting)
    assert result.status == 2
    assert advice in result.err


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ("She smiled.", [("She", "She", "continue")]),
        ("Tom thanked her.", [("her", "She", "retain")]),
        ("He smiled.", [("He", "Peter", "smooth_shift")]),
        ("Tom thanked him.", [("him", "Peter", "rough_shift")]),
    ],
)
def test_centering_names_the_transition(last, expected):
    found = links("centering", f"Mary drives a truck. She visited Peter. {last}")
    assert found == [("She", "Mary", "continue"), *expected]


def test_centering_prefers_to_continue_and_keeps_coarguments_apart():
    found = links("centering", "Mary drives fast. Susan races her. She often beats her.")
    # Susan outranks Mary, so she is the backward centre, and as the subject the preferred one.
    assert found[-2:] == [("She", "Susan", "smooth_shift"), ("her", "her", "smooth_shift")]


@pytest.mark.parametrize(
    ("text", "link"),
    [
        (
            "Mary left. The rain fell. The wind blew. She ran.",
            ("She", "Mary", "unique_in_discourse"),
        ),
        ("Susan said that Mary hurt herself.", ("herself", "Mary", "reflexive")),
        ("Susan left. Mary came. She sat.", ("She", "Mary", "unique_in_current_and_prior")),
        ("Tom sold his boat to Peter. His wife wept.", ("His", "his", "repeated_possessive")),
        ("Susan left. Mary said that she was sad.", ("she", "Mary", "unique_in_current")),
        ("Susan called Mary. She was sad.", ("She", "Susan", "unique_subject")),
    ],
)
def test_each_rule_of_cogniac_signs_its_link(text, link):
    assert links("cogniac", text)[-1] == link


def test_cogniac_is_silent_where_hobbs_guesses():
    text = "Susan called Mary. Tom saw her."
    assert links("cogniac", text) == []
    assert [link[:2] for link in links("hobbs", text)] == [("her", "Susan")]


def test_cogniac_trades_recall_for_precision(documents):
    judged_links = runpy.run_path(str(ROOT / "benchmarks" / "pronouns.py"))["judged_links"]
    hobbs, cogniac = (
        [right for _, right in judged_links(make_system(name), documents)]
        for name in ("hobbs", "cogniac")
    )
    assert sum(cogniac) / len(cogniac) > sum(hobbs) / len(hobbs) > 0.8
    assert sum(cogniac) < sum(hobbs)


def test_clustering_merges_within_the_radius():
    text = "Mary bought a red boat. She painted the boat."
    assert [link[:2] for link in links("clustering", text)] == [
        ("She", "Mary"),
        ("the boat", "a red boat"),
    ]
    assert [link[:2] for link in links("clustering", text, radius=1)] == [
        ("the boat", "a red boat")
    ]


def test_clustering_merges_no_clusters_whose_members_clash():
    text = "The doctor smiled. She waved. He left."
    assert [link[:2] for link in links("clustering", text)] == [("He", "The doctor")]
    assert "clashed" in explanation("clustering", text, "The doctor", "She").reason


def test_explanations_show_the_working():
    text = "Tom met Mary. She smiled."
    walk = explanation("hobbs", text, "Mary", "She").path
    assert [step.rpartition(": ")[2] for step in walk] == [
        "refused, it differs in gender",
        "accepted",
    ]
    assert "fits the pronoun" in explanation("sieve", text, "Mary", "She").path[0]
    terms = explanation("clustering", text, "Tom", "She").evidence
    assert [term[:2] for term in terms] == [
        ("gender", float("inf")),
        ("head", 1),
        ("position", 0.2),
    ]


@pytest.mark.parametrize("name", UNTRAINED)
def test_every_link_is_explained(name, documents):
    system = make_system(name)
    for resolution in system.resolutions(documents[:4]):
        pairs = [(link.antecedent, link.anaphor) for link in resolution.links]
        assert len(set(pairs)) == len(pairs) > 0
        assert all(antecedent < anaphor for antecedent, anaphor in pairs)
        for found in system.explain(resolution, pairs):
            assert found.linked and found.reason and (found.path or found.evidence)
    assert links(name, "") == links(name, "Stop!") == []
    assert system.describe().startswith(f"{name}: ")


@pytest.mark.parametrize(("name", "floor"), [("sieve", 57), ("clustering", 45)])
def test_scores_on_ontogum(shared, name, floor):
    with pytest.warns(CorefkitWarning):
        key = corefkit.read(shared / "corpora" / "ontogum" / "dev")
    response = make_system(name).predict(key)
    assert score(key, response, singletons="drop").conll > floor


def test_the_sieve_pass_is_a_feature():
    words = "A storm came . The storm hit Mary . It passed .".split()  # noqa: SIM905
    document = corefkit.Document("storm", words, [0, 4, 9])
    table = extract([document], features="sieve_pass")
    passes = table.set_index(["j_text", "i_text"])["sieve_pass"]
    assert passes["The storm", "A storm"] == "exact_match"
    assert passes["It", "A storm"] == passes["It", "The storm"] == "pronouns"
    assert passes["It", "Mary"] == "none"


def test_the_topic_segment_is_a_feature():
    sea = ["Sailors", "steered", "wooden", "boats", "across", "stormy", "seas", "."]
    oven = ["Bakers", "kneaded", "fresh", "dough", "beside", "warm", "ovens", "."]
    words = sea * 40 + oven * 40
    document = corefkit.Document("two", words, list(range(0, len(words), 8)))
    table = extract([document], features="same_topic")
    on_one_side = (table.i_start < 320) == (table.j_start < 320)
    assert (table.same_topic == on_one_side).all()
    assert not table.same_topic.all()


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        ("It is clear that it rains.", []),
        ("It has been proposed that Mary left.", ["Mary"]),
        ("It is too heavy to lift.", ["It"]),
        ("Even the mayor himself came.", ["the mayor", "himself"]),
        ("We all thank you guys.", ["We all", "you guys"]),
        ("Those who wait will win.", ["Those who wait"]),
        ("Tom and Mary left.", ["Tom", "Tom and Mary", "Mary"]),
    ],
)
def test_the_rules_find_these_mentions(text, mentions):
    tokens = analysed(text)
    assert [tokens.text(start, end) for start, end, _ in sorted(detect(tokens))] == mentions
