"""Imports run downward through the table in docs/developers/architecture.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_imports_run_downward():
    page = (ROOT / "docs/developers/architecture.md").read_text(encoding="utf-8").split("\n## ")[0]
    rows = re.findall(r"^\| (`.*?) \|", page, re.MULTILINE)
    depth = {name: number for number, row in enumerate(rows) for name in re.findall(r"`(\w+)`", row)}
    package = ROOT / "praat_dualglob"
    for path in set(package.rglob("*.py")) - set(package.glob("__*.py")):
        own = path.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("praat_dualglob."):
                other = node.module.split(".")[1]
                assert other == own or depth[other] > depth[own], f"{path} imports {node.module}"
