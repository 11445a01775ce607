"""The viewer, in a real browser."""

import re
from dataclasses import replace

import pytest
from scipy.special import logit
from scripted import Scripted, scripted

import corefkit

STORY = "[Lena]1 bakes.\n\n[[Her]1 son]2 helps <i>&amp; [he]2 thanks [her]1."
IS_UNCOVERED = """one => {
    const {left, top, height} = one.getClientRects()[0];
    return one.contains(document.elementFromPoint(left + 3, top + height / 2));
}"""


def panel(page):
    """Its text, without the marks that keep right-to-left names in their place."""
    return page.inner_text("#why").replace("\u2068", "").replace("\u2069", "")


def is_seen(page, selector):
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 50)))")
    return page.locator(selector).first.evaluate(IS_UNCOVERED)


@pytest.fixture(scope="module")
def long_page():
    names = [f"Anna{number}" for number in range(40)]
    text = "\n\n".join(f"{name} came in." for name in names * 2)
    spans = [(at, at + 1) for at in range(0, 320, 4)]
    return corefkit.Resolver(Scripted(names * 2)).predict(text, mentions=spans).to_html()


def test_nested_mentions_are_boxed_and_numbered(open_page):
    result = scripted(STORY, name="bakery")
    page = open_page(result.to_html())
    assert (page.title(), page.text_content(".text")) == ("bakery", result.text)
    assert page.locator(".mention .mention").all_text_contents() == ["Her"]
    labels = page.eval_on_selector_all(
        ".mention", "all => all.map(one => getComputedStyle(one, '::after').content)"
    )
    assert [label.strip('"\u2060') for label in labels] == list("12121")
    assert page.locator(".entity .name").all_text_contents() == ["Lena", "Lena's son"]


def test_the_text_is_one_tab_stop_with_arrow_keys_inside(open_page, width):
    page = open_page(scripted(STORY).to_html(), width)
    assert page.is_visible("#keys")
    chosen = []
    for key in ("Tab", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowDown", "ArrowLeft"):
        page.keyboard.press(key)
        chosen += page.locator(".text .chosen").all_text_contents()
    assert chosen == ["Lena", "Her son", "Her", "her", "he"]
    assert page.locator(".mention.in-chain").all_text_contents() == ["Her son", "he"]
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.id") == "previous"
    page.keyboard.press("Escape")
    assert page.locator(".in-chain").count() == 0
    assert page.evaluate("document.activeElement.tagName") == "MAIN"


def test_a_selection_has_one_explanation_and_it_is_its_own(open_page):
    page = open_page(scripted(STORY).to_html())
    page.click(".mention .mention")
    assert "“Her” is Lena." in panel(page) and page.text_content(".text .antecedent") == "Lena"
    assert page.text_content(".reason") == "Score 1.000: the test <b>says</b> so"
    page.click("#previous")
    assert "“Lena” is the first mention of Lena." in panel(page) and "Her" not in panel(page)


def test_next_stays_put_and_the_panel_covers_nothing(open_page, long_page, width):
    page = open_page(long_page, width)
    place = page.locator("#next").bounding_box()
    if width == 400:
        page.get_by_role("button", name="Entities").click()
    page.get_by_role("searchbox").fill("nobody")
    assert page.inner_text("#entities p") == "No entity matches “nobody”."
    page.get_by_role("searchbox").fill(" anna39 ")
    page.click(".entity:visible")
    for step in ("2 of 2", "1 of 2", "2 of 2"):
        page.mouse.click(place["x"] + 5, place["y"] + 5)
        assert page.inner_text("#place") == step
        assert page.evaluate("document.activeElement.id") == "next"
        assert is_seen(page, ".text .chosen") and is_seen(page, ".verdict")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.get_by_role("button", name="Close").click()
    assert page.locator(".chosen").count() == 0


def test_plain_words_come_first_and_the_whole_table_a_click_later(open_page, width):
    result = corefkit.load().predict("Nora Vell met Ada. She was tired, so Vell left.")
    why = next(one for one in result.explanations() if one.anaphor_text == "She")
    page = open_page(result.to_html(), width)
    assert page.text_content("li:has-text('Nora Vell') .also").startswith("person · Vell")
    page.click(".mention:text-is('She')")
    assert page.inner_text(".verdict") == why.plain.verdict
    assert page.locator(".facts li").all_inner_texts() == why.plain.facts
    assert page.inner_text(".verdict button") == why.plain.rival
    assert page.text_content(".text .runner-up") == why.runner_up.antecedent_text
    assert page.locator(".legend *").all_inner_texts() == ["selected", "linked to", "next best"]
    assert "_" not in panel(page)
    page.click("summary")
    assert page.locator(".evidence code:visible").count() == len(why.evidence) + 1
    assert "How many sentences apart" in page.inner_text("tr:has-text('sentence_distance')")
    added = page.locator("td.number").all_text_contents()
    total = sum(float(one.replace("−", "-")) for one in added)
    assert total == pytest.approx(logit(why.score), abs=0.2)
    assert page.eval_on_selector("#why", "one => one.scrollWidth <= one.clientWidth")
    page.eval_on_selector("#why", "one => one.scrollTop = 500")
    page.click("#next")
    assert page.eval_on_selector("#why", "one => one.scrollTop") == 0


def test_a_quotation_shows_its_speaker(open_page):
    result = scripted('[Ada]1 sat.\n\n"[I]1 am cold," said [Ada]1.\n\n"So sorry," said [Hugo]2.')
    page = open_page(result.to_html())
    assert page.text_content(".text") == result.text
    page.click(".quotation")
    assert page.text_content(".speaker") == "Said by Ada."
    assert page.locator(".mention.in-chain").all_text_contents() == ["Ada", "I", "Ada"]
    page.keyboard.press("ArrowRight")
    assert (page.text_content(".chosen"), page.text_content(".speaker")) == ("I", "Said by Ada.")
    page.locator(".quotation").last.click()
    assert page.text_content(".chosen") == '"So sorry,"'
    assert page.locator(".mention.in-chain").count() == 0


def test_several_documents_have_contents_and_share_one_panel(open_page, cli, soon_model, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "a.txt").write_text("Martin sharpened his pencil." + "\n\nRain fell." * 30)
    (folder / "b.txt").write_text("Clara opened her umbrella." + "\n\nRain fell." * 30)
    cli("predict", folder, "--model", soon_model, "--out", tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    assert (page.title(), page.locator("#contents a").all_inner_texts()) == ("notes", ["a", "b"])
    page.click("#contents a:text('b')")
    page.wait_for_selector("#entities :text('Entities of b')")
    assert page.url.endswith("#document-2") and is_seen(page, "#document-2 h1")
    page.click(".mention:text('his')")
    assert panel(page).startswith("In a") and "“his” is Martin" in panel(page)
    assert page.inner_text("#entities h2") == "Entities of a"


def test_a_speaker_is_named_only_where_the_text_has_no_label(open_page):
    def labels(text):
        page = open_page(corefkit.load("sieve").predict(text).to_html())
        return page.eval_on_selector_all(".block", "all => all.map(one => one.dataset.speaker)")

    assert labels("user: I left.\nagent: Did you?\n\nGood.\nuser: Yes.") == [None] * 4
    messages = [{"role": "user", "content": "I left.\n\nI did."}, {"role": "bot", "content": "Oh."}]
    assert labels(messages) == ["user", None, "bot"]


def test_wrapped_lines_reflow_and_punctuation_is_no_word(open_page):
    lines = ["When the ferry came in, the pilot said that the tide was", "  late. She went ashore."]
    page = open_page(scripted("\n".join(lines) + "\n\n- Tea\n- Cake").to_html())
    shown = " ".join(map(str.strip, lines)) + "\n\n- Tea\n- Cake"
    assert page.text_content(".text") == shown and page.inner_text("h1 + p").startswith("18 words")


@pytest.mark.filterwarnings("ignore:A text does not seem to be English")
def test_emoji_stay_whole_and_arrows_follow_the_script(open_page):
    words = ["רות", "באה", "היא", "ישבה", "👩", "\u200d", "🚀", "来了"]
    text = "רות באה היא ישבה 👩\u200d🚀来了"
    resolver = corefkit.Resolver(Scripted([1, 1, 1]))
    result = resolver.predict(text, tokens=words, mentions=[(0, 1), (2, 3), (4, 5)])
    page = open_page(result.to_html())
    assert page.locator(".mention").all_text_contents() == ["רות", "היא", "👩\u200d🚀"]
    page.click(".mention")
    page.keyboard.press("ArrowLeft")
    assert page.text_content(".chosen") == "היא"
    assert page.text_content(".verdict").startswith("“\u2068היא\u2069” is")


@pytest.mark.parametrize(
    ("marked", "direction"),
    [
        ("[李明]1昨天去了北京。\n[他]1很高兴。", "ltr"),
        ("ذهبت [مريم]1 إلى السوق في 2020، ثم عادت [هي]1 إلى البيت.", "rtl"),
        ("[민수]1는 어제 서울에 갔다. [그]1는 친구를 만났다.", "ltr"),
    ],
    ids=["Chinese", "Arabic", "Korean"],
)
@pytest.mark.filterwarnings("ignore:A text does not seem to be English")
def test_other_languages_keep_their_text_and_direction(open_page, marked, direction):
    result = scripted(marked)
    page = open_page(result.to_html(), 400)
    assert page.text_content(".text") == result.text
    assert page.locator(".mention").all_text_contents() == re.findall(r"\[(.+?)\]", marked)
    assert page.locator(f".block:dir({direction})").count() == 1
    page.locator(".mention").last.click()
    assert result.clusters[0][0].text in panel(page) and is_seen(page, ".text .chosen")


def test_markup_in_any_field_stays_text(open_page):
    markup = '</script></title><img src=x onerror=alert(1)><!-- documents -->"{{ 7 }}'
    resolver = corefkit.Resolver(Scripted([1, 1]))
    result = resolver.predict([["Saw", markup, "it"]], mentions=[(1, 2), (2, 3)], speakers=[markup])
    result.document = replace(result.document, name=markup)
    page = open_page(result.to_html())
    page.locator(".mention").last.click()
    assert page.locator("img").count() == 0
    assert page.text_content("h1") == page.title() == markup
    assert page.get_attribute(".block", "data-speaker") == markup
    assert markup[:20] in page.text_content(".facts")


def test_crossing_mentions_keep_their_words(open_page):
    resolver = corefkit.Resolver(Scripted([1, 2, 1, 2]))
    result = resolver.predict("red fox den it it", mentions=[(0, 2), (1, 3), (3, 4), (4, 5)])
    page = open_page(result.to_html())
    assert page.text_content(".text") == result.text
    page.locator(".mention").last.click()
    assert "".join(page.locator(".text .antecedent").all_text_contents()) == "fox den"


def test_a_notebook_gets_the_page_in_a_frame(open_page):
    frame = open_page(scripted(STORY)._repr_html_()).frame_locator("iframe")
    frame.locator(".mention").last.click()
    assert "“her” is Lena" in frame.locator(".verdict").text_content()
