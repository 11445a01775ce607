"""Draw the manual's pictures of the viewer and the error page. Needs Chromium on PATH."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import corefkit
from corefkit.report.errors import write_error_page

ROOT = Path(__file__).parent.parent
IMAGES = ROOT / "docs" / "images"
TEXT = """\
Nora Lindqvist kept the lighthouse for thirty years. When the council voted to close it, she wrote \
to her brother in Bergen. He arrived a week later with his two daughters.

"I have never seen the lamp so bright," he said. The girls climbed the stairs, and they counted \
every step on their way up.

In May the council changed its mind. Lindqvist thanked the mayor, who promised her a new roof for \
the lighthouse before the winter."""


def main() -> None:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        sys.exit("Chromium is not on PATH.")
    resolver = corefkit.load()
    flags = ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page(viewport={"width": 1100, "height": 640}, device_scale_factor=1.5)
        page.set_content(resolver.predict(TEXT, name="lighthouse").to_html())
        page.click(".mention:text-is('He')")
        page.screenshot(path=IMAGES / "viewer.png")

        errors = Path(folder) / "errors.html"
        write_error_page(resolver.system, corefkit.read(ROOT / "data" / "sample" / "dev"), errors)
        page = browser.new_page(viewport={"width": 1100, "height": 1100})
        page.goto(f"{errors.as_uri()}#cause=wrong+antecedent&type=pronoun")
        page.locator(".why summary").first.click()
        page.wait_for_selector(".evidence")
        page.screenshot(path=IMAGES / "errors.png")
        browser.close()


if __name__ == "__main__":
    main()
