import pandas as pd
import pytest

import corefkit
from corefkit import CorefkitError, Document
from corefkit.evaluation import evaluate, find_errors
from corefkit.features.registry import FEATURES
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Mentions
from corefkit.mentions.arcs import Arc
from corefkit.mentions.table import with_heads
from corefkit.report.errors import write_error_page
from corefkit.systems import Soon, System, explain_pair, open_model

WORDS = "Ada met the old pilot . She thanked him . The pilot liked her boat . It sank .".split()  # noqa: SIM905
ADA, OLD_PILOT, SHE, HIM, PILOT = (0, 1), (2, 5), (6, 7), (8, 9), (10, 12)
HER, BOAT, IT = (13, 14), (13, 15), (16, 17)
STORY = Document(
    "story", WORDS, [0, 6, 10, 16], [[ADA, SHE, HER], [OLD_PILOT, HIM, PILOT], [BOAT, IT]]
)
RIGHT = [(ADA, SHE), (SHE, HER), (OLD_PILOT, HIM), (HIM, PILOT), (BOAT, IT)]


class Scripted(System):
    """Makes the links that it is given, so that the right verdicts are known."""

    name, gold_mentions, syntax = "scripted", False, "spacy"

    def __init__(self, pairs, unlinked=()):
        self.pairs, self.unlinked = pairs, unlinked

    def resolve(self, tokens):
        spans = sorted({*self.unlinked, *(span for pair in self.pairs for span in pair)})
        mentions = Mentions(tokens, with_heads(tokens, spans))
        row = mentions.row_of_span
        return Resolution(mentions, [Arc(row[j], row[i], 1.0, "given") for i, j in self.pairs])


def but(*anaphors):
    return [pair for pair in RIGHT if pair[1] not in anaphors]


@pytest.mark.parametrize(
    ("system", "expected", "resolved"),
    [
        (Scripted(RIGHT), [], 5),
        (Scripted(but(IT), [BOAT, IT]), [("no link", "pronoun", "It", "", "her boat")], 4),
        (Scripted(but(IT), [BOAT]), [("mention not found", "pronoun", "It", "", "her boat")], 4),
        (Scripted(but(IT), [IT]), [("mention not found", "pronoun", "It", "", "her boat")], 4),
        (
            Scripted(but(PILOT), [PILOT]),
            [("no link", "nominal", "The pilot", "", "the old pilot")],
            4,
        ),
        (
            Scripted([*but(HER), (HIM, HER)]),
            [("wrong antecedent", "pronoun", "her", "him", "She")],
            4,
        ),
        (Scripted([*RIGHT, (HIM, HER)]), [("wrong antecedent", "pronoun", "her", "him", "She")], 4),
        (Scripted([*RIGHT, (ADA, BOAT)]), [("not anaphoric", "nominal", "her boat", "Ada", "")], 5),
        (
            Scripted([*but(IT), ((14, 15), IT)]),
            [("wrong boundaries", "pronoun", "It", "boat", "her boat")],
            4,
        ),
        # "She" has no link of its own, but "her" joins it to "Ada".
        (Scripted([*but(SHE), (ADA, HER)]), [], 5),
    ],
)
def test_each_error_gets_its_cause(system, expected, resolved):
    errors = find_errors(system, [STORY])
    shown = errors[["cause", "type", "anaphor", "antecedent", "gold_antecedent"]].fillna("")
    assert list(shown.itertuples(index=False, name=None)) == expected
    assert list(errors.outcome) == ["wrong" if row[3] else "missed" for row in expected]
    total = evaluate(system, [STORY]).accuracy.loc["all"]
    assert (total.anaphors, total.resolved, total.accuracy) == (5, resolved, 20 * resolved)


def test_a_system_that_finds_no_mentions_misses_every_anaphor():
    errors = find_errors(Scripted([]), [STORY, Document("empty", [])])
    assert list(errors.cause) == ["mention not found"] * 5
    assert errors.context[0].startswith("Ada met the old pilot . [She] thanked him")


def test_documents_without_chains_are_refused():
    with pytest.raises(CorefkitError, match="no chains"):
        find_errors(Scripted(RIGHT), [STORY.without_chains()])


@pytest.fixture(scope="module")
def dev():
    return corefkit.read("sample", split="dev")


@pytest.mark.parametrize("name", ["soon", "entity", "sieve", "hobbs"])
def test_errors_and_accuracy_account_for_every_link_and_anaphor(name, trained, dev):
    system, dev = trained(name), dev[:2]
    rows = find_errors(system, dev, right_links=True)
    links = sum(len(resolution.links) for resolution in system.resolutions(dev))
    assert (rows.antecedent.notna() & ~rows.note.str.contains("other links")).sum() == links
    anaphors = sum(len(chain) - 1 for document in dev for chain in document.chains)
    total = evaluate(system, dev).accuracy.loc["all"]
    by_anaphor = rows.outcome.eq("right").groupby(
        [rows.document, rows.anaphor_start, rows.anaphor_end]
    )
    assert (total.anaphors, total.resolved) == (anaphors, by_anaphor.all().sum())
    assert rows.reason[rows.outcome == "wrong"].notna().all()
    assert rows.gold_reason[rows.cause == "no link"].notna().all()


def test_the_page_filters_and_explains_the_errors_of_the_table(
    cli, soon_model, dev, open_page, tmp_path
):
    out, table = tmp_path / "errors.html", tmp_path / "errors.parquet"
    assert (
        cli("errors", "sample", "--model", soon_model, "--out", out, "--table", table).status == 0
    )
    system = open_model(soon_model)
    errors, everything = pd.read_parquet(table), find_errors(system, dev, right_links=True)
    pd.testing.assert_frame_equal(errors, find_errors(system, dev))
    page = open_page(out)

    def matching():
        return int(page.inner_text("#count").split()[-1])

    assert matching() == len(errors)
    page.select_option("#outcome", "")
    assert page.locator(".case").count() == 50 < matching() == len(everything)
    page.click("#more")
    assert page.locator(".case").count() == 100
    page.select_option("#genre", "news")
    page.fill("#search", "MUSEUM")
    named = (
        everything[["anaphor", "antecedent", "gold_antecedent"]].fillna("").agg(" ".join, axis=1)
    )
    assert (
        matching()
        == (named.str.contains("museum", case=False) & (everything.genre == "news")).sum()
    )

    page.select_option("#genre", "")
    page.fill("#search", "")
    cell = page.locator('#summary [data-cause="wrong antecedent"][data-type="pronoun"] button')
    cell.click()
    chosen = errors.query("cause == 'wrong antecedent' and type == 'pronoun'")
    assert matching() == len(chosen) == int(cell.inner_text())
    first, case = chosen.iloc[0], page.locator(".case").first
    assert case.locator(".context .anaphor").inner_text() == first.anaphor
    assert " ".join(case.locator(".context .chosen").all_inner_texts()) == first.antecedent
    assert case.locator(".chain .gold").inner_text() == first.gold_antecedent
    assert f"score {first.gold_score:.3f}: {first.gold_reason}" in case.inner_text()

    case.locator("summary").click()
    why = explain_pair(
        system,
        next(document for document in dev if document.name == first.document),
        (first.gold_antecedent_start, first.gold_antecedent_end),
        (first.anaphor_start, first.anaphor_end),
    )
    feature, _, share = why.evidence[0]
    name, meaning, *_, added = (
        case.locator(".evidence").nth(1).locator("tr").nth(1).inner_text().split("\n")
    )
    assert (name, meaning) == (feature, FEATURES[feature].description)
    assert added.endswith(f"{share:+.2f}".replace("-", "−"))


def test_the_address_keeps_the_filters(soon_model, dev, open_page, width, tmp_path):
    system = open_model(soon_model)
    write_error_page(system, dev, tmp_path / "errors.html")
    errors, news = find_errors(system, dev), [one for one in dev if one.genre == "news"]
    page = open_page(tmp_path / "errors.html", width)

    def shown():
        cells = page.locator('#summary [data-cause][data-type=""]').all_inner_texts()
        return int(page.inner_text("#count").split()[-1]), sum(map(int, cells))

    page.select_option("#genre", "news")
    in_news = (errors.genre == "news").sum()
    assert shown() == (in_news, in_news) and 0 < in_news < len(errors)
    assert page.locator("#document option").all_inner_texts() == ["all", news[0].name]
    anaphors = page.inner_text('#summary [data-total="anaphors"][data-type=""]')
    assert int(anaphors) == evaluate(system, news).accuracy.anaphors["all"]

    page.evaluate("scrollTo(0, 1e5)")
    page.evaluate(
        "outcome.value = 'wrong'; outcome.dispatchEvent(new Event('input', {bubbles: 1}))"
    )
    assert 0 <= page.locator("#count").bounding_box()["y"] < page.viewport_size["height"]
    address, wrong = page.url, shown()
    page.go_back()
    assert (page.input_value("#outcome"), shown()[0]) == ("errors", in_news)
    page.goto("about:blank")
    page.goto(address)
    assert (page.input_value("#genre"), shown()) == ("news", wrong) and wrong[0] < in_news
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_page_shows_a_trees_path_and_the_tree(dev, open_page, tmp_path):
    system = Soon(classifier="tree", threshold=0.5).fit(dev[1:], dev=dev[1:])
    write_error_page(system, dev[:1], tmp_path / "tree.html", right_links=False)
    page = open_page(tmp_path / "tree.html")
    page.locator(".why summary").first.click()
    step = page.locator(".path li").first.inner_text()
    assert f"{step}:" in page.text_content("#model pre").splitlines()
    assert page.locator("#outcome option").all_inner_texts()[-1] == "wrong"


def test_markup_in_a_document_stays_text(open_page, tmp_path):
    markup = "</script><img/src=x/onerror=alert(1)><!--"
    words = [markup, *WORDS[1:]]
    story = Document(f'">{markup}', words, [0], STORY.chains, [markup] * len(words), markup)
    write_error_page(Scripted(but(SHE), [ADA]), [story], tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    page.select_option("#document", story.name)
    assert page.locator(".context .gold").first.inner_text() == markup
    assert page.locator("img").count() == 0


def test_the_page_never_replaces_its_input(cli, dev, tmp_path):
    data = tmp_path / "dev.conll"
    assert cli("convert", dev[0].source.path, "--to", "conll", "--out", data).status == 0
    before = data.read_bytes()
    outcome = cli("errors", data, "--model", "sieve", "--out", data)
    assert (outcome.status, data.read_bytes()) == (2, before)
