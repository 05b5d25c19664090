import shutil

import parselmouth
import pytest


@pytest.fixture
def sound(examples):
    return parselmouth.Sound(str(examples / "woman/family.wav"))


@pytest.fixture
def textgrid(examples):
    return parselmouth.read(str(examples / "woman/family.TextGrid"))


@pytest.fixture
def corpus(examples, tmp_path):
    return shutil.copytree(examples, tmp_path / "corpus")
