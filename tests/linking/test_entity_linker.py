"""The entity linker: names, hard rules, speakers and the caller's own entities."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corefkit
from corefkit.english.names import Name, parse_name
from corefkit.linking.candidates import Candidates
from corefkit.linking.constraints import constraints_for
from corefkit.linking.entity_linker import EntityLinker
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Mentions
from corefkit.mentions.arcs import Source, chains_of
from corefkit.systems.explanation import explain_pair


@pytest.fixture(scope="module")
def resolver():
    return corefkit.load()


def groups(resolver, marked, **options):
    """Which of the words marked as `word|label` share a chain, and which should."""
    text, places = "", []
    for at, part in enumerate(marked.split("|")):
        if at:
            places.append((len(text) - 1, part[0]))
        text += part[bool(at) :]
    clusters = resolver.predict(text, **options).clusters
    found, wanted = {}, {}
    for at, (place, label) in enumerate(places):
        covering = [
            (len(mention.text), number)
            for number, chain in enumerate(clusters)
            for mention in chain
            if mention.start_char <= place < mention.end_char
        ]
        found.setdefault(min(covering)[1] if covering else -1 - at, []).append(at)
        wanted.setdefault(label, []).append(at)
    return list(found.values()), list(wanted.values())


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Mr. Rufus Penhale , Jr.", Name(("mr",), ("rufus", "penhale"), "jr")),
        ("Dame Nora Vell QC", Name(("dame",), ("nora", "vell"))),
        ("Acme Chairman Dr. J. R. King", Name(("dr",), ("j", "r", "king"))),
        ("Madame de la Tour", Name(("mrs",), ("delatour",))),
        ("Zoë Smith - Jones", Name((), ("zoe", "smith-jones"))),
        ("Colonel", Name(("colonel",), ())),
        ("Varnel CFO Ada Lee", Name((), ("ada", "lee"))),
        ("ADA MAY LEE", Name((), ("ada", "may", "lee"))),
    ],
)
def test_a_name_is_read_in_its_parts(written, name):
    assert parse_name(tuple(written.split())) == name


@pytest.mark.parametrize(
    "marked",
    [
        # Names.
        "Mrs. Thorne|a and Miss Thorne|b entered. Miss Thorne|b was pale. Mrs. Thorne|a sat down.",
        "Tom Ferris|a runs the mill. Sam Ferris|b keeps the books. Tom|a hired Sam|b in May.",
        "William Oakes|a chairs the board. The vote was close. Bill|a said nothing.",
        "Julia R. Hart|a wrote the paper. Dr. Hart|a teaches. J. Hart|a signed it.",
        "J. R. Hart wrote the paper. Julia Hart|a teaches law. James Hart|b sells cars.",
        "Gabriel García Márquez|a was born in 1927. García Márquez|a wrote novels.",
        "Nora Vell|a sang. Nora|a bowed. Nora|a left. Nora|a slept. Mrs. Vell|a was tired.",
        "Rufus Penhale Sr.|a founded the yard. Rufus Penhale Jr.|b sold the yard.",
        "Tom Harlow|a came home. Tom Harlow Jr.|b followed, and he|b was crying.",
        "Anna Harlow dug. Mrs. Harlow|a waved. Lucy Harlow ran out. Miss Harlow|b was late.",
        "Mr. John Ashby|a rode off. Mrs. John Ashby|b stayed. John|a came back late.",
        'Varnel Pumps Ltd.|a (the "Supplier") signs this deed. The Supplier|a shall deliver.',
        "The National Rail Board|a met on Monday. Trains were late. The NRB|a apologised.",
        "Varnel Gas|a has cut jobs. VG|a said that costs had risen. VG|a owns ten wells.",
        "Mrs. Vane and Miss Orr met Lucy Harlow|a. Harlow|b was late, and Lucy|a was cross.",
        'We met a cook|a who is known as "Pepper". Pepper|a has worked there for years.',
        # Hard rules.
        "The left wing|a was bent. The pilot looked at the right wing|b.",
        "Farmers|a wash their apples|b before selling them|b.",
        "Ingrid|a met Paul|b at the station. They|c took the night train.",
        "Varnel|a raised prices. They|a are losing customers.",
        # Speakers.
        "Ines|a: I|a wrote the report.\nPavel|b: I|b booked the room.\nInes|a: I|a saw that.",
        '"I|a am cold," said Anna|a.\n\n"I|b am not," said Peter|b.\n\n"Lend me|a your|b coat."\n\n'
        '"I|b left it at home."',
        "‘I|a am cold,’ said Anna|a.\n\n‘Then I|b’ll light the fire for you|a,’ said Peter|b.",
        'Anna|a turned to Peter|b.\n\n"I|a went to town.\n\n"Then I|a came home," said Anna|a.',
        'I|a found Marsh|b in the hall.\n\n"You|a are late, Dobson|a," said Marsh|b.\n\n'
        '"I|a missed the train," I|a said.\n\n"I|b thought so."',
    ],
)
def test_people_are_kept_apart_and_whole(resolver, marked):
    found, wanted = groups(resolver, marked)
    assert found == wanted


def test_no_rule_keeps_they_from_one_person():
    marked = "Alex|a said that they|a would bring their|a laptop."
    found, wanted = groups(corefkit.load(threshold=0.05), marked)
    assert found == wanted


def test_given_speakers_keep_their_own_i(resolver):
    speakers = [(0, 11, "Ines"), (12, 28, "Pavel"), (29, 39, "Ines")]
    marked = "I|a like tea. I|b prefer coffee. I|a knew it."
    found, wanted = groups(resolver, marked, speakers=speakers)
    assert found == wanted


def test_a_refused_pair_is_explained(resolver):
    words = ["Mrs.", "Thorne", "sang", ".", "Miss", "Thorne", "listened", "."]
    explanation = explain_pair(resolver.system, corefkit.Document("x", words), (0, 2), (4, 6))
    assert not explanation.linked
    assert explanation.reason == '"Mrs. Thorne" and "Miss Thorne" are different people'


@pytest.mark.parametrize("model", ["default", "sieve"])
def test_known_entities_are_obeyed(model):
    entities = {"Robert Ashby": ["Pip", "Mr. Ashby"], "Miss Ashby": [], "Ashby": [], "zed": []}
    marked = "Pip|a rode off. Miss Ashby|b wept. Mr. Ashby|a came back. Ashby|c slept. Pip|a ate."
    resolver = corefkit.load(model)
    found, wanted = groups(resolver, marked, entities=entities)
    assert found == wanted
    clusters = resolver.predict("Please zed the file, and zed it now.", entities=entities).clusters
    assert ["zed", "zed"] in [[mention.text for mention in chain][:2] for chain in clusters]


def test_an_alias_does_not_claim_a_relative(resolver):
    marked = "Mr. Ashby|a rode off. Miss Ashby|b wept. Ashby|a came back."
    found, wanted = groups(resolver, marked, entities={"Robert": ["Ashby"]})
    assert found == wanted


@pytest.fixture(scope="module")
def crowded(table_of):
    return table_of(
        "Mrs. Thorne and Miss Thorne met Tom Ferris and Sam Ferris. They walked together. Ferris "
        'thanked him. She saw her.\n\n"I told you that he left," said Tom.\n\n"You saw me," she '
        "said.\n\nThe farmers washed the apples before selling them. We sold their crop. "
        "The left cart was in London, and the right cart at the Harbour Office. Ibid."
    )


@given(seed=st.integers(0, 2**32 - 1), threshold=st.floats(0, 1))
def test_no_chain_breaks_a_hard_rule_whatever_the_scores(crowded, seed, threshold):
    anaphors, antecedents = np.tril_indices(len(crowded), -1)
    scores = np.random.default_rng(seed).normal(0, 4, len(anaphors))
    links = EntityLinker().link(
        Candidates(crowded.spans, antecedents, anaphors, {}, scores, crowded), threshold
    )
    assert all(link.antecedent < link.anaphor and link.score >= threshold for link in links)
    chains = chains_of(crowded.spans, [(link.antecedent, link.anaphor) for link in links])
    chain_of = {crowded.row_of_span[span]: at for at, one in enumerate(chains) for span in one}
    for rule in constraints_for(crowded):
        for (i, asked, values), (j, other, theirs) in combinations(rule.marks(crowded), 2):
            if asked == other and values.isdisjoint(theirs):
                assert chain_of.get(i, -1) != chain_of.get(j, -2), rule.name


def test_the_property_test_meets_every_rule_that_needs_no_input(crowded):
    idle = [
        rule.name
        for rule in constraints_for(crowded)
        if len({mark[2] for mark in rule.marks(crowded)}) < 2
    ]
    assert idle == ["speakers", "labels", "narrator"]


def linked(mentions, scores):
    """The linker's chains, given log-odds for pairs of an antecedent's and an anaphor's text."""
    row = {text: at for at, text in enumerate(mentions.text)}
    pairs = sorted((row[later], row[earlier], odds) for (earlier, later), odds in scores.items())
    anaphors, antecedents, odds = map(np.array, zip(*pairs, strict=True))
    scored = Candidates(mentions.spans, antecedents, anaphors, {}, odds * 1.0, mentions)
    chains = Resolution(mentions, EntityLinker().link(scored, 0.5)).chains
    return [[mentions.text[mentions.row_of_span[span]] for span in chain] for chain in chains]


@pytest.mark.parametrize(
    ("text", "scores", "chains"),
    [
        pytest.param(
            "Wenlow Ash said he was ill. Ash took his hat. Ash sighed. He was late. She left.",
            {("Wenlow Ash", word): 3 for word in ("he", "his", "He")} | {("Wenlow Ash", "She"): 5},
            [["Wenlow Ash", "he", "Ash", "his", "Ash", "He"]],
            id="the surest pronoun does not decide a gender",
        ),
        pytest.param(
            "Tom Lee lived in New York. He was rich.",
            {("New York", "He"): 5, ("Tom Lee", "He"): 1},
            [["Tom Lee", "He"]],
            id="a place is no person",
        ),
        pytest.param(
            'Tom Lee came in. "Where has Sam Orr gone today?" He sat down.',
            {("Sam Orr", "He"): 3, ("Tom Lee", "He"): 2},
            [["Tom Lee", "He"]],
            id="narration prefers narration",
        ),
        pytest.param(
            'The door opened. "Where has Sam Orr gone today?" He was outside.',
            {("Sam Orr", "He"): 3},
            [["Sam Orr", "He"]],
            id="but may turn to a quotation",
        ),
        pytest.param(
            'Mary Orr came in. "It is a very cold day, is it not?" I shut the door.',
            {("Mary Orr", "I"): 5},
            [],
            id="the narrator is not told of",
        ),
        pytest.param(
            "Alex said that they would bring their laptop.",
            {("Alex", "they"): 3, ("they", "their"): 3},
            [["Alex", "they", "their"]],
            id="one person may be they",
        ),
        pytest.param(
            "Mr. Orr bowed, and the Duke smiled.",
            {("Mr. Orr", "the Duke"): 5},
            [],
            id="a duke is no mister",
        ),
    ],
)
def test_the_linker_overrules_a_score(table_of, text, scores, chains):
    assert linked(table_of(text), scores) == chains


def test_each_link_says_what_made_it(table_of):
    plain = table_of("Ida Marsh met Tom Lee. Marsh sat. Tom smiled. She left.")
    mentions = Mentions(
        replace(plain.tokens, known_entities={"Tom": [(3, 5), (9, 10)]}), plain.found
    )
    scored = Candidates(
        mentions.spans, np.array([2, 1]), np.array([4, 4]), {}, np.array([2.0, 1.0]), mentions
    )
    links = EntityLinker().link(scored, 0.5)
    assert [(link.anaphor, link.antecedent, link.source) for link in links] == [
        (2, 0, Source.RULE),
        (3, 1, Source.CALLER),
        (4, 2, Source.PAIR),
    ]
    assert scored.rows_of(np.array([1, 0, 2]), np.array([4, 4, 4])).tolist() == [1, -1, 0]
