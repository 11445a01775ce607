"""The viewer, in a real browser."""

from dataclasses import replace

import pytest
from scipy.special import logit
from scripted import Scripted, scripted

import corefkit

STORY = "[Lena]1 bakes.\n\n[[Her]1 son]2 helps <i>&amp; [he]2 thanks [her]1."


@pytest.fixture
def show(browser):
    """Open a page, and fail if its scripts do or if it asks for anything."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda event: faults.append(event))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: faults.append(request.url))

    def open_page(html):
        page.set_content(html)
        return page

    yield open_page
    page.close()
    assert faults == []


def test_nested_mentions_are_boxed_and_numbered(show):
    result = scripted(STORY)
    page = show(result.to_html())
    assert page.locator(".text").text_content() == result.text
    assert page.locator(".mention .mention").all_text_contents() == ["Her"]
    labels = page.eval_on_selector_all(
        ".mention", "all => all.map(one => getComputedStyle(one, '::after').content)"
    )
    assert [label.strip('"\u2060') for label in labels] == list("12121")
    assert page.locator(".entity .name").all_text_contents() == ["Lena", "Lena's son"]


def test_mouse_and_keyboard_walk_a_chain(show):
    page = show(scripted(STORY).to_html())
    page.locator(".mention .mention").click()
    assert page.locator(".mention.in-chain").all_text_contents() == ["Lena", "Her", "her"]
    assert page.locator(".antecedent").text_content() == "Lena"
    assert page.locator(".reason").text_content() == "the test <b>says</b> so"
    page.keyboard.press("ArrowRight")
    assert page.locator(".chosen").text_content() == "her"
    page.get_by_role("button", name="Next").click()
    assert "“Lena” has no antecedent" in page.locator(".why").text_content()
    page.locator(".entity").last.click()
    assert page.locator(".mention.in-chain").all_text_contents() == ["Her son", "he"]
    page.keyboard.press("Escape")
    assert page.locator(".in-chain").count() == 0


def test_a_quotation_shows_its_speaker(show):
    result = scripted('[Ada]1 sat.\n\n"[I]1 am cold," said [Ada]1.\n\n"So sorry," said [Hugo]2.')
    page = show(result.to_html())
    assert page.locator(".text").text_content() == result.text
    page.locator(".quotation").first.click()
    assert page.locator(".speaker").text_content() == "Said by Ada."
    assert page.locator(".mention.in-chain").all_text_contents() == ["Ada", "I", "Ada"]
    page.locator(".quotation").last.press("Enter")
    assert page.locator(".selected").text_content() == '"So sorry,"'
    assert page.locator(".mention.in-chain").count() == 0
    page.locator(".quotation .mention").click()
    assert page.locator(".speaker").text_content() == "Said by Ada."


def test_a_click_shows_the_evidence_in_each_document(show, cli, soon_model, tmp_path):
    (tmp_path / "a.txt").write_text("Martin sharpened his pencil.")
    (tmp_path / "b.txt").write_text("Clara opened her umbrella.")
    page = show(cli("predict", tmp_path, "--model", soon_model, "--to", "html").out)
    assert page.locator("h1").all_text_contents() == ["a", "b"]
    page.get_by_role("button", name="her").click()
    (why,) = corefkit.load(soon_model).predict("Clara opened her umbrella.").explanations()
    expected = f"“her” is linked to “Clara” with probability {why.score:.2f}."
    assert page.locator(".link").text_content() == expected
    assert page.locator(".why td code").first.text_content() == why.evidence[0].feature


def test_plain_words_come_first_and_the_whole_table_a_click_later(show):
    result = corefkit.load().predict("Nora Vell met the council. She was tired, so Vell left.")
    why = next(one for one in result.explanations() if one.anaphor_text == "She")
    page = show(result.to_html())
    assert page.locator(".also").first.text_content() == "Vell · she"
    page.locator(".mention", has_text="She").click()
    seen = page.locator(".why").inner_text()
    assert (
        "“Nora Vell” is favoured because" in seen
        and "one sentence back" in seen
        and "_" not in seen
    )
    assert "The runner-up was “the council”" in seen and "less well in number, gender" in seen
    page.locator("summary").click()
    assert page.locator(".why td code:visible").count() == len(why.evidence) + 1
    distance = page.locator(".why tr", has_text="sentence_distance").inner_text()
    assert "How many sentences apart" in distance
    added = page.locator(".why td.number").all_text_contents()
    total = sum(float(one.replace("−", "-")) for one in added)
    assert total == pytest.approx(logit(why.score), abs=0.2)


def test_a_rule_is_not_passed_off_as_the_models_choice(show):
    result = corefkit.load().predict("Lizzy sang. Eliza sat.", entities={"E": ["Lizzy", "Eliza"]})
    page = show(result.to_html())
    page.locator(".mention").last.click()
    seen = page.locator(".why").inner_text()
    assert "probability 1.00" in seen and "A rule made this link: both are listed" in seen
    assert "favoured" not in seen


def test_markup_in_any_field_stays_text(show):
    markup = '</script><img src=x onerror=alert(1)><!-- documents -->"{{ 7 }}'
    resolver = corefkit.Resolver(Scripted([1, 1]))
    result = resolver.predict([[markup, "saw", "it"]], mentions=[(0, 1), (2, 3)], speakers=[markup])
    result.document = replace(result.document, name=markup)
    page = show(result.to_html())
    page.locator(".mention").last.click()
    assert page.locator("img").count() == 0
    assert page.locator("h1").text_content() == markup
    assert page.locator(".block").get_attribute("data-speaker") == markup
    assert markup in page.locator(".link").text_content()


def test_crossing_mentions_keep_their_words(show):
    resolver = corefkit.Resolver(Scripted([1, 2, 1, 2]))
    result = resolver.predict("red fox den it it", mentions=[(0, 2), (1, 3), (3, 4), (4, 5)])
    page = show(result.to_html())
    assert page.locator(".text").text_content() == result.text
    page.locator(".mention").last.click()
    assert "“fox den”" in page.locator(".link").text_content()


def test_a_notebook_gets_the_page_in_a_frame(show):
    frame = show(scripted(STORY)._repr_html_()).frame_locator("iframe")
    frame.locator(".mention").last.click()
    assert "“her” is linked to “Her”" in frame.locator(".link").text_content()


def test_a_long_text_can_be_filtered_and_jumped_through(show):
    names = [f"Anna{number}" for number in range(40)]
    text = "\n\n".join(f"{name} came in." for name in names * 2)
    spans = [(at, at + 1) for at in range(0, 320, 4)]
    page = show(corefkit.Resolver(Scripted(names * 2)).predict(text, mentions=spans).to_html())
    page.get_by_role("searchbox").fill("anna39")
    page.locator(".entity:visible").click()
    page.get_by_role("button", name="Next").click()
    in_view = (
        "one => one.getClientRects()[0].top >= 0 && one.getClientRects()[0].bottom <= innerHeight"
    )
    assert page.evaluate("scrollY") > 1000
    assert page.locator(".chosen").evaluate(in_view)
    assert page.locator(".link").evaluate(in_view)
