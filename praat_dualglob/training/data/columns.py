"""What the columns of a table, or the arrays of an .npz file, stand for."""

import re
from collections.abc import Collection, Mapping, Sequence

from praat_dualglob.corpus.tables import column_name
from praat_dualglob.errors import DualGlobError, UsageError

# Each role's usual names, in order of preference.
USUAL_NAMES = {
    "label": ("label", "pattern", "tone", "tonal_pattern", "tone_pattern", "tone_label", "class", "y", "성조"),
    "f0": ("f0", "f0_hz", "f0_(hz)", "pitch", "pitch_hz", "pitch_(hz)", "hz", "f0_norm", "contour", "x"),
    "speaker": ("speaker", "speaker_id", "speaker_name", "spk", "subject", "participant", "talker", "화자"),
    "sex": ("sex", "gender", "성별"),
    "syllables": ("syllable", "syllable_count", "n_syllable", "num_syllable", "n_syll", "nsyll", "음절수"),
    "text": ("text", "transcript", "transcription", "hangul", "word", "텍스트", "어절"),
    "boundary": ("boundary", "boundary_tone", "경계성조"),
    "file": ("file", "filename", "file_name", "path", "wav", "sound", "audio", "clip", "파일", "파일명"),
    "id": ("id", "ap_id", "ap", "token", "token_id", "item", "contour_id", "sample_id"),
    "time": ("time", "time_s", "time_(s)", "time_ms", "time_(ms)", "t", "frame", "point"),
    "length": ("length", "n_frame", "num_frame"),
    "duration": ("duration", "duration_s", "duration_(s)", "duration_ms", "duration_(ms)", "dur"),
}  # fmt: skip
_NUMBERED = re.compile(r"(.*?)[_.]?(\d+)")
_PITCH_WORD = re.compile(r"f0|pitch|hz|^f$")
_FEWEST_FRAMES = 3

Columns = Mapping[str, str]  # role -> the user's name for it


def parse_columns(choices: Sequence[str]) -> dict[str, str]:
    """The values of --column, each `ROLE=NAME`."""
    columns = {}
    for choice in choices:
        role, _, name = choice.partition("=")
        role = column_name(role)
        if role not in USUAL_NAMES or not name.strip():
            raise UsageError(
                f"--column {choice} is not ROLE=NAME, as in speaker=Subject. Roles: {', '.join(USUAL_NAMES)}."
            )
        columns[role] = name
    return columns


def spellings_of(role: str) -> list[str]:
    return [name + plural for name in USUAL_NAMES[role] for plural in ("", "s")]


def find_roles(names: Collection[str], chosen: Columns) -> dict[str, str]:
    """The column of each role that has one. A chosen `f0` may instead be what numbered columns begin with."""
    roles = {role: column_name(name) for role, name in chosen.items()}
    for role, name in roles.items():
        if name not in names and not (role == "f0" and frame_columns(names, name)):
            raise DualGlobError(f'no column "{chosen[role]}" for the {role}. {list_columns(names)}')
    free = set(names) - set(roles.values())
    for role in USUAL_NAMES.keys() - roles.keys():
        if found := next((name for name in spellings_of(role) if name in free), None):
            roles[role] = found
    return roles


def frame_columns(names: Collection[str], prefix: str | None = None) -> list[str]:
    """The numbered columns of a wide table, such as f0_1 to f0_200, in the order of their numbers."""
    families = _families(names)
    if prefix is not None:
        wanted = prefix.rstrip("_.")
        return families.get(wanted) or [name for name in families.get(wanted[:-1], []) if name.startswith(wanted)]
    likely = [stem for stem in families if _PITCH_WORD.search(stem)] or list(families)
    if len(likely) > 1:
        firsts = " and ".join(families[stem][0] for stem in likely)
        raise DualGlobError(f"numbered columns begin at {firsts}. Say which hold F0, as in --column f0={likely[0]}.")
    return families[likely[0]] if likely else []


def _families(names: Collection[str]) -> dict[str, list[str]]:
    numbered: dict[str, list[tuple[int, str]]] = {}
    for name in names:
        if match := _NUMBERED.fullmatch(name):
            numbered.setdefault(match[1], []).append((int(match[2]), name))
    return {stem: [name for _, name in sorted(own)] for stem, own in numbered.items() if len(own) >= _FEWEST_FRAMES}


def list_columns(names: Collection[str]) -> str:
    """The sentence that lets a user pick a column. A run of numbered ones is shown by its ends."""
    runs = {name: f"{run[0]} to {run[-1]}" for run in _families(names).values() for name in run}
    return f"Columns here: {', '.join(dict.fromkeys(runs.get(name, name) for name in names))}."
