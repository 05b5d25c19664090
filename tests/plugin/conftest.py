import shutil

import pytest

from praat_dualglob.batch import annotate_files
from praat_dualglob.settings import Settings
from tests.plugin.driving import Praat, open_screen


@pytest.fixture
def praat(program, tmp_path):
    home = tmp_path / "김 연구 'home'"
    home.mkdir()
    return Praat(program("praat"), home)


@pytest.fixture
def screen(praat, program):
    with open_screen(praat, program("Xvfb"), program("xdotool")) as opened:
        yield opened


@pytest.fixture
def corpus(examples, tmp_path):
    """The examples, in a folder whose name would trouble a shell or a script."""
    return shutil.copytree(examples, tmp_path / """말 뭉치 "a" 'b' $HOME;%""", ignore=shutil.ignore_patterns("*.py"))


@pytest.fixture(scope="session")
def labelled_examples(examples, tmp_path_factory):
    """The examples as the command line annotates them."""
    folder = shutil.copytree(examples, tmp_path_factory.mktemp("labelled") / "all")
    assert not annotate_files([folder], Settings()).problems
    return folder


@pytest.fixture
def labelled(corpus, labelled_examples):
    for path in labelled_examples.glob("*/*.TextGrid"):
        shutil.copy(path, corpus / path.relative_to(labelled_examples))
    return corpus
