from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def speech():
    """Real Korean speech, which lies beside the checkout because its licences keep it out."""
    folder = ROOT.parent / "shared" / "speech"
    if not folder.is_dir():
        pytest.skip("no real speech in ../shared/speech")
    return folder
