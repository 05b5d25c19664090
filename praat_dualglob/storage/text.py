"""Bytes to text, and back in the same form."""

import codecs
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from praat_dualglob.errors import DualGlobError, UsageError

_UNICODE = ("utf_8", "utf_16")
# Latin-1 must stay out: it accepts any bytes, and would be chosen for some Korean files.
TABLE_ENCODINGS = (*_UNICODE, "cp949")
# A text as short as a table can pass for UTF-16 without a byte-order mark; a TextGrid cannot.
GRID_ENCODINGS = (*TABLE_ENCODINGS, "utf_16_le", "utf_16_be")
UNKNOWN_ENCODING = (
    "the text encoding is not UTF-8, UTF-16 or CP949. Name it with --encoding, such as --encoding latin1."
)


@dataclass(frozen=True)
class TextForm:
    """How a text was stored."""

    encoding: str = "utf_8"
    has_bom: bool = False
    line_end: str = "\n"

    def encode(self, text: str) -> bytes:
        try:
            return ("\ufeff" * self.has_bom + text.replace("\n", self.line_end)).encode(self.encoding)
        except UnicodeEncodeError as error:
            raise DualGlobError(
                f"the file's encoding, {self.encoding}, cannot hold {error.object[error.start]!r}. "
                "Convert the file to UTF-8 or UTF-16 and run again."
            ) from error


def decode(raw: bytes, usual: Sequence[str], *, encoding: str | None = None) -> tuple[str, TextForm]:
    """The text, with every line end as \\n. `encoding` takes the place of the `usual` ones, bar UTF-8 and UTF-16."""
    candidates = [*_UNICODE, codec_name(encoding)] if encoding else list(usual)
    # No threshold: IPA and transcription symbols look like noise to the library. One step: the opening tells enough.
    matches = from_bytes(raw, steps=1, cp_isolation=candidates, threshold=math.inf, preemptive_behaviour=False)
    # An é in UTF-8 is also a rare syllable in CP949, which the library may like better.
    match = next((each for each in matches if each.encoding == "utf_8" and b"\0" not in raw), matches.best())
    if match is None:
        raise DualGlobError(f"the text is not in {encoding}. Check --encoding." if encoding else UNKNOWN_ENCODING)
    text, codec = str(match), match.encoding
    if codec == "utf_16":
        codec = "utf_16_le" if raw.startswith(codecs.BOM_UTF16_LE) else "utf_16_be"
    first_line = text[: text.find("\n") + 1 or None]
    line_end = "\r\n" if first_line.endswith("\r\n") else "\r" if "\r" in first_line else "\n"
    return text.replace("\r\n", "\n").replace("\r", "\n"), TextForm(codec, match.bom, line_end)


def codec_name(encoding: str) -> str:
    """Python's name for the value of --encoding."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError) as error:
        raise UsageError(f"--encoding {encoding} is not known. Examples: cp949, latin1, shift_jis.") from error
    return codecs.lookup(encoding).name


def read_bytes(path: Path, *, limit_mb: int) -> bytes:
    """A file's content, unless it is larger than `limit_mb`."""
    try:
        if (size := path.stat().st_size) > limit_mb * 10**6:
            raise DualGlobError(f"the file has {size / 10**6:,.0f} MB, and the limit is {limit_mb:,} MB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise DualGlobError(
            f"cannot be read: {error.strerror}. Check that it exists and that you may read it."
        ) from error
