"""The options of `edits`, and what its probabilities mean."""

import json
import pickle
from copy import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import Scripted, scripted

import corefkit
from corefkit import CorefkitError, Document
from corefkit.linking.candidates import Candidates
from corefkit.mentions.arcs import Arc, Source
from corefkit.rewriting.calibration import calibrate, examples, outcomes, resolve_as_text

STORY = (
    "[Marie Curie]1 joined [Varnel Pumps Ltd.]2 in May. [She]1 liked [the company]2. "
    '"[I]1 have [my]1 doubts about [it]2," said [Curie]1. [Her]1 lab grew, and [she]1 stayed.'
)
EVERYTHING = ("pronouns", "demonstratives", "descriptions", "speakers")


@pytest.fixture(scope="module")
def story():
    return scripted(STORY)


@pytest.fixture(scope="module")
def resolver():
    return corefkit.load()


def changes(result, *arguments, **options):
    edits = result.edits(*arguments, **options)
    return [f"{result.text[one.start : one.end]}>{one.text}" for one in edits]


def test_an_edit_has_its_place_text_probability_and_source(story):
    start, end, text, probability, source = story.edits()[0]
    assert (story.text[start:end], text, source) == ("She", "Marie Curie", story.clusters[0][0])
    assert 0.9 < probability <= 1
    assert json.loads(story.to_json())["edits"][0]["source"] == [0, 11]


def test_descriptions_and_speakers_are_replaced_on_request(story):
    assert changes(story, replace=["descriptions"]) == [
        "the company>Varnel Pumps Ltd"
    ]  # Before a stop.
    assert changes(story, replace="speakers") == ["I>Marie Curie", "have>has", "my>Marie Curie's"]


def test_this_and_that_are_replaced_only_on_request():
    result = scripted("Bo drew [a map]1. [That]1 is lost, and Ada wants [it]1.")
    assert changes(result) == ["it>the map"]
    assert changes(result, replace="demonstratives") == ["That>The map"]


@pytest.mark.parametrize(
    "marked",
    [
        "[USER]1: [I]1 need a table.\nSYSTEM: Done.\n[USER]1: Do [they]1 serve fish?",
        "Customer: I lost a parcel.\n[Agent]1: [I]1 see [it]1 now.\nCustomer: Thank you.",
        "User: My boss shouts.\n[Assistant]1: [I]1 am sorry.\nUser: [He]1 is mean.",
        "[Ines]1: [I]1 lost a parcel.\nPavel: I have [it]1.\nInes: Thank you.",
    ],
)
def test_a_speakers_label_is_not_written_for_what_is_talked_about(marked):
    assert scripted(marked).edits(0) == []


def test_a_speakers_own_name_is_written_for_she():
    result = scripted("[Ines]1: [I]1 am late.\nPavel: I know.\nOtto: [She]1 always is.")
    assert changes(result) == ["She>Ines"]


def test_a_phone_number_is_not_written_for_i():
    result = scripted("Ada: I am late.\n[+44 7700 900123]1: [I]1 know.\nEve: I left.")
    assert result.edits(0, replace="speakers") == []


@pytest.mark.parametrize("speech", ["«Ada saw [him]1,» said Eve.", "— Ada saw [him]1, said Eve."])
def test_speech_is_a_quotation_whatever_its_marks(speech):
    result = scripted(f"[Bob]1 left.\n\n{speech}")
    assert (changes(result), changes(result, quotations=False)) == (["him>Bob"], [])


def test_a_defined_term_keeps_its_capital_and_yields_to_the_name(resolver):
    result = resolver.predict(
        'This deed binds Halden Water Inc. ("Customer").\n\n1. Customer shall pay its bills.\n'
        "2. Customer shall pay for the pumps when it receives them."
    )
    assert [one.name for one in result.entities if "Customer" in one.aliases] == [
        "Halden Water Inc."
    ]
    assert "customer" not in result.resolved_text(threshold=0)


def test_a_courtesy_keeps_its_you(resolver):
    text = "Carl: The file is sent.\nPriya: Thank you, Carl. See you later.\nCarl: Thank you."
    assert resolver.predict(text).resolved_text(replace=["speakers"], threshold=0) == text


def test_a_description_that_says_something_stays():
    result = scripted("[Varnel]1 is [the leader]1. [The firm's]1 shares rose.")
    assert changes(result, replace="descriptions") == ["The firm's>Varnel's"]


def test_a_given_speaker_names_an_i_in_any_chain_or_none():
    turns = [(0, 20, "Ines"), (21, 32, "Pavel")]
    result = scripted("[I]1'm sure of [my]1 plan. So [I]2 agree.", speakers=turns)
    assert result.names == ["Ines"]
    assert result.resolved_text() == result.text
    assert (
        result.resolved_text(replace="speakers") == "Ines is sure of Ines's plan. So Pavel agrees."
    )


def test_names_are_full_or_short_or_the_callers(story):
    assert changes(story, names="short")[:2] == ["She>Curie", "it>Varnel Pumps"]
    tagged = changes(story, names=lambda entity: "<P>" if "she" in entity.pronouns else None)
    assert tagged == ["She><P>", "Her><P>'s", "she><P>"]


def test_a_short_name_is_not_one_that_two_people_share():
    result = scripted("[Ilka Brandt]1 met [Otto Brandt]2. [She]1 thanked [him]2.")
    assert changes(result, names="short") == ["She>Ilka", "him>Otto"]


def test_a_known_entity_goes_by_the_callers_name(resolver):
    result = resolver.predict(
        "<p>Lizzy sang. Eliza lost her fan.</p>", entities={"Bennet & Co": ["Lizzy", "Eliza"]}
    )
    assert (result.names, result.entities[0].aliases) == (["Bennet & Co"], ["Lizzy", "Eliza"])
    assert changes(result) == ["her>Bennet &amp; Co's"]


def test_quotations_can_be_left_as_spoken(story):
    assert "it>Varnel Pumps Ltd." in changes(story)
    spoken = '"I have my doubts about it," said Curie. Marie Curie\'s lab'
    assert spoken in story.resolved_text(replace=EVERYTHING, quotations=False)


def test_a_passage_names_each_entity_once(story):
    def passage(opening):
        return story.resolved_text(span=(story.text.index(opening), len(story.text)))

    assert passage("Her lab") == "Marie Curie's lab grew, and she stayed."
    assert passage("said") == "said Curie. Her lab grew, and she stayed."
    assert passage("Marie") == story.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 80}, "probability from 0 to 1"),
        ({"replace": ["names"]}, "Choose from pronouns, demonstratives, descriptions, speakers"),
        ({"names": "long"}, '"full", "short" or a function'),
        ({"names": lambda entity: entity}, "must give a string"),
        ({"span": (9, 2)}, "start_char, end_char"),
        ({"span": 9}, "start_char, end_char"),
    ],
)
def test_wrong_options_are_explained(story, options, message):
    with pytest.raises(CorefkitError, match=message):
        story.resolved_text(**options)


def test_a_pickled_result_keeps_every_option(story):
    options = {"replace": EVERYTHING, "names": "short", "span": (40, 150)}
    assert pickle.loads(pickle.dumps(story)).edits(**options) == story.edits(**options) != []


class Ranked(Scripted):
    """The same chains, with the given odds against a new entity for each (antecedent, anaphor)."""

    def __init__(self, labels, odds):
        super().__init__(labels)
        self.odds, self.calibration_ = odds, {"reached": 1.0}

    def resolve(self, tokens):
        resolution = super().resolve(tokens)
        resolution.links = [
            Arc(j, i, self.odds[i, j] / (1 + self.odds[i, j]), why, Source.PAIR)
            for j, i, _, why, _ in resolution.links
        ]
        pairs, odds = np.array(list(self.odds)), list(self.odds.values())
        resolution.candidates = Candidates(resolution.mentions.spans, *pairs.T, {}, np.log(odds))
        return resolution


def test_a_rival_and_each_doubtful_step_lower_the_probability():
    odds = {(0, 2): 600, (1, 2): 399, (1, 3): 499, (2, 3): 500}
    result = corefkit.Resolver(Ranked("abaa", odds)).predict(
        "Ada met Eve. She sat. She ate.", mentions=[(0, 1), (2, 3), (4, 5), (7, 8)]
    )
    assert [edit.probability for edit in result.edits(0)] == pytest.approx([0.6, 0.3])
    assert result.resolved_text() == "Ada met Eve. Ada sat. She ate."


def test_a_sure_description_stands_in_for_a_doubtful_name():
    result = corefkit.Resolver(Ranked("aaa", {(0, 1): 0.5, (1, 2): 19})).predict(
        "Varnel grew. The firm said it was hiring.", mentions=[(0, 1), (3, 5), (6, 7)]
    )
    (edit,) = result.edits()
    assert (edit.text, edit.source.text) == ("the firm", "The firm")
    assert edit.probability == pytest.approx(0.95)
    assert result.edits(names=lambda entity: entity.name) == []


def test_a_speech_tag_explains_the_i_before_it(resolver):
    result = resolver.predict('Marie Curie met Otto. He sat down. "I am tired," said Curie.')
    assert '"Marie Curie is tired,"' in result.resolved_text(replace="speakers")


def test_an_uncalibrated_classifier_makes_every_edit_unless_told():
    class Doubtful(Scripted):
        def resolve(self, tokens):
            resolution = super().resolve(tokens)
            resolution.links = [link._replace(score=0.3) for link in resolution.links]
            return resolution

    result = corefkit.Resolver(Doubtful("aa")).predict("Bo sat. He ate.", mentions=[(0, 1), (3, 4)])
    assert (changes(result), changes(result, 0.5)) == (["He>Bo"], [])


def test_calibration_learns_how_often_a_system_is_right(tmp_path):
    sieve, keys = corefkit.load("sieve").system, corefkit.read("sample", split="train")
    assert calibrate(sieve, keys[:1]) is None
    weights = calibrate(sieve, keys * 2, precision=0.95)
    judged = [one for pair in resolve_as_text(sieve, keys) for one in examples(*pair)]
    chances, right = outcomes(judged, weights)
    assert np.mean([one.correct[0] for one in judged]) < 0.95
    assert chances.mean() == pytest.approx(right.mean(), abs=0.05)
    assert right[chances >= weights["threshold"]].mean() >= 0.95
    assert right[chances >= weights["threshold"] - 0.01].mean() < 0.95
    calibrated = copy(sieve)
    calibrated.calibration_ = weights
    calibrated.save(tmp_path / "model")
    before, after = (
        corefkit.load(model).predict("Bo got a key. Rain fell. He lost it.").edits(0)[-1]
        for model in ("sieve", tmp_path / "model")
    )
    assert after.probability < 0.95 < before.probability


def test_a_partly_annotated_document_judges_only_its_labelled_pronouns():
    words = "Old Ada and Bo sat . She ate . She slept . She left . They ran .".split()  # noqa: SIM905
    spans = [(0, 4), (0, 2), (6, 7), (9, 10), (12, 13), (15, 16)]
    # The first "She" is Ada, by the head word. The second has no antecedent, the third no label.
    chains = [[(1, 2), (6, 7)], [(9, 10)], [(0, 4), (15, 16)]]
    system = Scripted("baaaaa", gold_mentions=True)
    resolution = next(system.resolutions([Document("d", words, chains=[spans])]))

    def verdicts(partial):
        key = Document("d", words, chains=chains, partial=partial)
        return [one.correct for one in examples(key, resolution)]

    assert verdicts(partial=True) == [[True], [False], [False]]
    assert verdicts(partial=False) == [[True], [False], [False], [False]]


@pytest.mark.parametrize(
    ("text", "resolved"),
    [
        ("Varnel raised prices. They are losing customers.", "Varnel is losing customers."),
        ("Happy sold his bicycle. He walks to work now.", "Happy walks to work now."),
    ],
)
def test_the_bundled_model_writes_good_english(resolver, text, resolved):
    assert resolver.predict(text).resolved_text().endswith(resolved)


@pytest.mark.parametrize("mark", ["📦", "→", "⚠️", "§ 4"])
def test_a_phrase_after_a_symbol_loses_its_capital(resolver, mark):
    text = f"{mark} The underlying module is exposed. However, we normally interact with it."
    assert resolver.predict(text).resolved_text(threshold=0).endswith("with the underlying module.")


PHRASES = [
    *("Ada Lee", "Bo", "Varnel", "the firm", "the welders", "her son", "a pump", "my dog"),
    *("she", "He", "it", "IT", "they", "They're", "I", "I'm", "you", "him", "his", "their", "its"),
    *("sold", "are", "have", "like", "said", "and", "or", "that", "é"),
    *(".", ".", ",", '"', "(", ")", "/", "'s", "\n\n"),
]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PHRASES), max_size=40), st.floats(0, 1), st.data())
def test_edits_are_disjoint_and_every_option_only_selects(resolver, phrases, least, data):
    text = " ".join(phrases)
    result = resolver.predict(text)
    every = result.edits(0, replace=EVERYTHING)
    edges = [edge for edit in every for edge in edit[:2]]
    assert edges == sorted(edges)
    assert all(one.text.strip() and 0 <= one.probability <= 1 for one in every)
    assert all(any(one.source in chain for chain in result.clusters) for one in every)
    chosen = result.edits(least, replace=EVERYTHING)
    assert chosen == [edit for edit in every if edit.probability >= least]
    rewritten = text
    for edit in reversed(chosen):
        rewritten = rewritten[: edit.start] + edit.text + rewritten[edit.end :]
    assert result.resolved_text(least, replace=EVERYTHING) == rewritten
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))
    inside = result.edits(0, replace=EVERYTHING, span=(start, end), quotations=False)
    assert all(one in every and start <= one.start and one.end <= end for one in inside)
    assert result.resolved_text(replace=(), span=(start, end)) == text[start:end]
