import shutil

import pytest
from playwright.sync_api import sync_playwright

from praat_dualglob import annotate_corpus
from praat_dualglob.cli import main


@pytest.fixture(scope="session")
def annotated(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("annotated") / "corpus"
    shutil.copytree(examples, folder)
    return folder, annotate_corpus(folder).table


@pytest.fixture
def table(annotated):
    return annotated[1]


@pytest.fixture
def corpus(annotated, tmp_path):
    return shutil.copytree(annotated[0], tmp_path / "corpus")


@pytest.fixture
def raw(examples, tmp_path):
    return shutil.copytree(examples, tmp_path / "raw")


@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def report(tmp_path):
    """Runs the command, and gives the page's source."""

    def run(*arguments, status=0):
        assert main(["report", *map(str, arguments), "--out", str(tmp_path / "report.html")]) == status
        return (tmp_path / "report.html").read_text("utf-8")

    return run


@pytest.fixture
def opened(report, browser, tmp_path):
    """Runs the command and opens the page, which must raise no error and ask for nothing beyond itself."""
    events = []
    address = (tmp_path / "report.html").as_uri()
    with browser.new_context(offline=True) as context:
        context.set_default_timeout(60_000)

        def run(*arguments, **options):
            report(*arguments, **options)
            page = context.new_page()
            for kind in ("pageerror", "console", "dialog"):
                page.on(kind, lambda event: events.append(event))
            page.on("request", lambda each: each.url.startswith((address, "data:", "blob:")) or events.append(each.url))
            page.goto(address)
            return page

        yield run
    assert events == []
