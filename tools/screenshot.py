"""Draw docs/images/viewer.png: `python tools/screenshot.py [MODEL]`. Needs Chromium on PATH."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright

import corefkit

IMAGE = Path(__file__).parent.parent / "docs" / "images" / "viewer.png"
TEXT = """\
Nora Lindqvist kept the lighthouse for thirty years. When the council voted to close it, she wrote \
to her brother in Bergen. He arrived a week later with his two daughters.

"I have never seen the lamp so bright," he said. The girls climbed the stairs, and they counted \
every step on their way up.

In May the council changed its mind. Lindqvist thanked the mayor, who promised her a new roof for \
the lighthouse before the winter."""


def main(model: str = "default") -> None:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        sys.exit("Chromium is not on PATH.")
    result = corefkit.load(model).predict(TEXT)
    result.document = replace(result.document, name="lighthouse")
    flags = ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page(viewport={"width": 1000, "height": 800}, device_scale_factor=1.5)
        page.set_content(result.to_html())
        page.get_by_role("button", name="she").first.click()
        page.locator("body").screenshot(path=IMAGE)
        browser.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
