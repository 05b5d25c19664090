"""The README's install lines resolve to wheels on every platform that it names. Nothing is installed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PLATFORMS = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin", "x86_64-apple-darwin", "x86_64-manylinux_2_28"]


@pytest.mark.skipif(not os.environ.get("DUALGLOB_REQUIRE_PROGRAMS"), reason="asks the package index, so only in CI")
@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_install_resolves(platform):
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--constraints", "constraints.txt"]
    command += [
        "--python-version",
        "3.11",
        "--python-platform",
        platform,
        "--only-binary",
        ":all:",
        "--no-binary",
        "tgt",
    ]
    for extra in [[]] if platform == "x86_64-apple-darwin" else [[], ["--extra", "train"]]:
        environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"}
        done = subprocess.run([*command, *extra], cwd=ROOT, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert ("\ntorch==" in done.stdout) == bool(extra)
