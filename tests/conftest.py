import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
import tiny
from hypothesis import settings

from corefkit.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a command in this process: `cli("score", key, response).status`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and reference scores, which only some checkouts have."""
    folder = ROOT.parent / "shared"
    if not (folder / "corpora").is_dir():
        pytest.skip("needs the public corpora in ../shared")
    return folder


@pytest.fixture(scope="session")
def soon_model(tmp_path_factory):
    """The folder of a `soon` model trained on the sample corpus. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("models") / "soon"
    with pytest.raises(SystemExit) as stop:
        main(["train", str(ROOT / "data" / "sample"), "--out", str(folder)])
    assert not stop.value.code
    return folder


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, kept off the network: `browser.new_page().goto(path.as_uri())`."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    flags = "gpu quic background-networking component-update sync".split()  # noqa: SIM905
    arguments = ["--no-first-run", *(f"--disable-{flag}" for flag in flags)]
    # Playwright holds an event loop while it runs, which would upset Dask in later modules.
    with sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=chromium, args=arguments)
        yield running
        running.close()


@pytest.fixture
def open_page(browser):
    """Opens a file or a string of HTML. The test fails if the page throws or asks for anything."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda asked: asked.is_navigation_request() or faults.append(asked.url))

    def show(source, width=1200):
        page.set_viewport_size({"width": width, "height": 720})
        page.goto(source.as_uri() if isinstance(source, Path) else "about:blank")
        if isinstance(source, str):
            page.set_content(source)
        return page

    yield show
    page.close()
    assert faults == []


@pytest.fixture(params=[1200, 400])
def width(request):
    """A desktop's window, and a phone's."""
    return request.param


@pytest.fixture(scope="session")
def table_of():
    """The mention table of a text, as the rules find it: `table_of("Ada left.").to_frame()`."""
    from corefkit.mentions import find_mentions
    from corefkit.syntax.analysis import analyse
    from corefkit.syntax.pipeline import load_pipeline
    from corefkit.syntax.text import tokenise

    def table(text, scheme="ontonotes"):
        return find_mentions(analyse([tokenise(load_pipeline(), text)])[0], scheme)

    return table


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return tiny.make_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A system by name, trained once on the sample corpus. Clone it before changing it."""
    from corefkit import read
    from corefkit.systems import make_system
    from corefkit.systems.catalogue import NEURAL

    quick = {"ranker": {"rounds": 60}, "entity": {"rounds": 60}}

    @cache
    def system(name):
        if name in NEURAL:
            quick[name] = tiny.settings(name, tiny.make_encoder(tmp_path_factory.mktemp("encoder")))
        train, dev = (read("sample", split=split) for split in ("train", "dev"))
        return make_system(name, **quick.get(name, {})).fit(train, dev=dev)

    return system
