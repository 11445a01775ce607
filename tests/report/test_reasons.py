"""The plain reason for a link. The odds are scripted, so that the sentences can be exact."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scripted import scripted

import corefkit
from corefkit.features.registry import BUILT_IN
from corefkit.linking.candidates import Candidates
from corefkit.linking.resolution import Resolution
from corefkit.mentions import find_mentions
from corefkit.mentions.arcs import Arc, Source
from corefkit.report.reasons import WORDING
from corefkit.systems import System
from corefkit.systems.explanation import Evidence

TEXT = "Ada came. Nora sat and she sighed. Then her cup fell."
ADA, NORA, SHE, HER = range(4)


class Ranked(System):
    """Links "she" and then "her" to Nora. `odds` are those of Ada, Nora and "she" for "her"."""

    name = "ranked"
    gold_mentions, syntax = False, "spacy"

    def __init__(self, odds=(2, 3, 14), evidence=(), refusal=""):
        self.odds, self.evidence, self.refusal = odds, evidence, refusal

    def resolve(self, tokens):
        mentions = find_mentions(tokens)
        pairs = np.array([[NORA, ADA, NORA, SHE], [SHE, HER, HER, HER]])
        scored = Candidates(mentions.spans, *pairs, scores=np.log([9, *self.odds]))
        links = [Arc(j, j - 1, 0.9, "the ranker's choice", Source.PAIR) for j in (SHE, HER)]
        return Resolution(mentions, links, candidates=scored)

    def explain(self, resolution, pairs):
        """Each item of the evidence has a value and a contribution for the link, and the rival."""
        return [
            replace(
                why,
                evidence=[Evidence(name, *both[not why.linked]) for name, *both in self.evidence],
                reason=why.reason if why.linked else self.refusal,
            )
            for why in super().explain(resolution, pairs)
        ]


def reasons(*odds, **script):
    result = corefkit.Resolver(Ranked(*odds, **script)).predict(
        TEXT, mentions=[(0, 1), (3, 4), (6, 7), (10, 11)]
    )
    return [why.plain for why in result.explanations()]


@pytest.mark.parametrize(("score", "is_said"), [(0.35, True), (0.9, False)])
def test_a_name_that_rests_on_a_weak_link_is_said_to(score, is_said):
    class Guessing(Ranked):
        def resolve(self, tokens):
            links = [Arc(1, 0, score, "a guess", Source.PAIR), Arc(2, 1, 0.9, "sure", Source.PAIR)]
            return Resolution(find_mentions(tokens), links)

    text, spans = "Mr. Pike came. The miller sat and he sighed.", [(0, 2), (4, 6), (8, 9)]
    verdict = corefkit.Resolver(Guessing()).predict(text, mentions=spans).explanations()[1].plain[1]
    assert verdict.startswith("“he” is Mr. Pike (90%).")
    assert verdict.endswith("That “The miller” is Mr. Pike is less sure (35%).") == is_said


def test_a_link_that_is_less_likely_than_none_says_so():
    _, her = reasons((0.1, 0.1, 0.3))
    assert her.verdict.endswith("named before (67%). The model is set to link in such doubt.")


def test_entities_are_named_and_have_the_odds_of_all_their_mentions():
    she, her = reasons(evidence=[("sentence_distance", (1, 2.0), (2, 0.5))])
    assert she.verdict == "“she” is Nora (90%). There was no other candidate."
    assert her.verdict == (
        "“her” is Nora (85%). The next best was “Ada” 2 sentences earlier (10%), "
        "but that is further back."
    )
    assert her.facts == [
        "It points back to “she” in the sentence before, and so to “Nora” in the sentence before."
    ]


@pytest.mark.parametrize(
    ("network", "role", "told"),
    [
        (3.0, 0.1, ["wording around"]),
        (3.0, 0.3, ["wording around", "subject"]),
        (0.1, 3.0, ["subject"]),
        (3.0, -2.0, ["wording around"]),
    ],
)
def test_a_fact_is_told_only_if_it_counted(network, role, told):
    evidence = [("network", (1, network), (0, 0)), ("i_role", ("subject", role), ("subject", 0))]
    facts = reasons(evidence=evidence)[1].facts[1:]
    assert [re.search("wording around|subject", fact)[0] for fact in facts] == told


def test_a_model_without_features_is_given_none():
    assert reasons()[1].facts[1:] == [
        "A neural network found support for this in the wording around “her”."
    ]


def test_a_refusal_names_the_two_candidates_and_no_one_else():
    own, third = '"Ada" and "her" differ in gender', '"Ada" and "Bo" are different people'
    assert reasons(odds=(30, 1, 9), refusal=own)[1].verdict.endswith(f"refused it: {own}.")
    assert reasons(odds=(30, 1, 9), refusal=third)[1].verdict.endswith(
        "keeps “Ada” and Nora apart."
    )


def test_a_rival_with_better_odds_is_not_called_second():
    assert "The first guess was “Ada” 2 sentences earlier (73%)" in reasons((30, 1, 9))[1].verdict


def test_a_piece_of_the_name_is_no_rival():
    class Pieces(Ranked):
        def resolve(self, tokens):
            mentions = find_mentions(tokens)
            piece, name, she = (mentions.row_of_span[one] for one in [(0, 1), (0, 2), (4, 5)])
            pairs = np.array([sorted([piece, name]), [she, she]])
            scored = Candidates(mentions.spans, *pairs, scores=np.log([4.5, 4.5]))
            return Resolution(mentions, [Arc(she, name, 0.8, "", Source.PAIR)], candidates=scored)

    spans = [(0, 1), (0, 2), (4, 5)]
    result = corefkit.Resolver(Pieces()).predict("Nora Vell sat and she sighed.", mentions=spans)
    (why,) = result.explanations()
    assert why.plain.verdict == "“she” is Nora Vell (90%). There was no other candidate."


def test_a_chain_of_pronouns_is_said_to_have_no_name():
    (why,) = scripted("[It]1 rained and [it]1 stopped.").explanations()
    assert why.plain.verdict.startswith(
        "“it” is the same as the earlier “It”, which is never named"
    )


def test_a_speakers_label_is_not_counted_as_a_sentence():
    result = scripted("Ann: [Tom]1 left.\nBob: Where is [he]1?\nAnn: Away.")
    (why,) = (one for one in result.explanations() if one.anaphor_text == "he")
    assert "“Tom” in the sentence before" in str(why.plain)


def test_a_rule_is_not_passed_off_as_the_models_choice():
    result = corefkit.load().predict("Lizzy sang. Eliza sat.", entities={"Liz": ["Lizzy", "Eliza"]})
    assert str(result.explanations()[0]).startswith(
        "“Eliza” is Liz. A rule decided, with no rival.\n- Both are listed as names of Liz.\n"
    )


def test_the_bundled_model_speaks_without_the_fields_terms():
    text = 'Mrs. Pell met the boys at the mill. She thanked them. "I like it," she told her son.'
    said = [str(why.plain) for why in corefkit.load().predict(text).explanations()]
    assert len(said) >= 5 and any(one.startswith("“She” is Mrs. Pell (") for one in said)
    assert not re.search("rank|cluster|sieve|anteced|anaph|chain|feature|_", " ".join(said))


def test_the_wording_knows_every_group_and_tests_only_real_features():
    kinds = " ".join(WORDING["kinds"].values()).split()
    assert {one.group for one in BUILT_IN.values()} <= set(kinds)
    tests = [test for side in ("for", "against") for one in WORDING[side].values() for test in one]
    named = set(re.findall(r"(?:winner_)?(\w+)=", " ".join(tests)))
    assert named - set(BUILT_IN) == {"farther", "outscored", "refused", "refusal_names_both"}
