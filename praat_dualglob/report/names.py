"""File and speaker names that do not show where on the user's computer a corpus lies."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

from praat_dualglob.corpus.discovery import Recording


def shortener(paths: Sequence[Path], recordings: Sequence[Recording]) -> Callable[[str], str]:
    """Names run from the folder that all inputs share, which for inputs far apart is the root of the disk.

    The function returned cuts a name down to the input's own folder, and as few above it as keep the inputs apart.
    """
    folders = {(path if path.is_dir() else path.parent).resolve() for path in map(Path.expanduser, paths)}
    homes = set()
    for grid_folder, name in {each.grid_path.parent: each.name for each in recordings}.items():
        parts = tuple(name.split("/")[:-1])
        lineage = [grid_folder, *grid_folder.parents][: len(parts) + 1]
        below = max((depth for depth, each in enumerate(lineage) if each.resolve() in folders), default=0)
        homes.add(parts[: len(parts) - below])
    kept = next(size for size in count(1) if len({home[-size:] for home in homes}) == len(homes))
    cuts = {"/".join(home) + "/": len("/".join(home[:-kept])) + 1 for home in homes if len(home) > kept}

    def shorten(name: str) -> str:
        return name[next((cut for home, cut in cuts.items() if f"{name}/".startswith(home)), 0) :]

    return shorten


def title_of(paths: Sequence[Path]) -> str:
    names = list(dict.fromkeys(path.expanduser().resolve().name for path in paths))
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
