"""The forms open with the values of their last use. Praat keeps none for scripts, so the defaults are rewritten.

Each file `form_*.praat` holds some fields, named as in a request. Those that set how a corpus is labelled are not among
them: the corpus records those itself.
"""

import re
from contextlib import suppress
from pathlib import Path

from praat_dualglob.errors import DualGlobError
from praat_dualglob.plugin.messages import Request, for_praat
from praat_dualglob.storage.saving import write_atomically
from praat_dualglob.storage.text import TABLE_ENCODINGS, decode

FORM_PARTS = "form_*.praat"

_FIELD = re.compile(r"^( {4}(?!comment)\w+ (\w+?)(?:_\(\S*\))?:?)(?: .*)?$", re.MULTILINE)


def remember_values(request: Request) -> None:
    def filled(field: re.Match[str]) -> str:
        # Praat takes the rest of the line for the value, so only a line break could make it more than text.
        value = " ".join(request.text(field[2].lower()).splitlines())
        is_empty_file = Path(value) == request.stem.parent  # which Praat fills with the plugin's folder
        return field[1] if is_empty_file else f"{field[1]} {value}".rstrip()

    for path in request.stem.parent.glob(FORM_PARTS):
        with suppress(DualGlobError, OSError):
            text, _ = decode(path.read_bytes(), TABLE_ENCODINGS)
            names = [field[2].lower() for field in _FIELD.finditer(text)]
            if set(names) <= request.fields.keys() and (new := _FIELD.sub(filled, text)) != text:
                write_atomically(path, for_praat(new))
