"""A study's own variables: the columns of --speakers, the fields of a file's name, and the labels of tiers."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import PurePosixPath
from unicodedata import normalize

from praat_dualglob.corpus.discovery import Recording
from praat_dualglob.errors import UsageError
from praat_dualglob.textgrid.roles import matching_tiers, split_speaker
from praat_dualglob.textgrid.tiers import Span, Tier, overlapping

_SEPARATOR = re.compile(r"([\W_]+)")
_SPEAKER = "speaker"  # the field of a name that says who speaks


@dataclass(frozen=True)
class Study:
    """`name_fields` is a file's name with a word for each field, as `speaker_item-condition`."""

    name_fields: str = ""
    tiers: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if "" in self.fields or len(set(self.fields)) < len(self.fields):
            raise UsageError(
                f"--name-fields {self.name_fields} needs a different word for each part of a file's name, with the "
                "names' own signs between: speaker_item_condition."
            )

    @property
    def fields(self) -> list[str]:
        return _SEPARATOR.split(self.name_fields)[::2] if self.name_fields else []

    def columns(self, recording: Recording, taken: Collection[str]) -> list[str]:
        """A name that is taken gets a word in front, which says where the variable is from."""
        sources = {"speaker": recording.speakers.more_columns, "name": self._own_fields, "tier": self.tiers}
        names: list[str] = []
        for source, own in sources.items():
            for name in own:
                while name in taken or name in names:
                    name = f"{source}_{name}"
                names.append(name)
        return names

    @property
    def _own_fields(self) -> list[str]:
        return [each for each in self.fields if each != _SPEAKER]

    def _of_name(self, recording: Recording) -> dict[str, str]:
        """Empty if the name has other parts."""
        signs = _SEPARATOR.split(self.name_fields)[1::2]
        part = f"([^{re.escape(''.join(signs))}]+)" if signs else "(.+)"
        shape = part + "".join(re.escape(sign) + part for sign in signs)
        found = re.fullmatch(shape, normalize("NFC", PurePosixPath(recording.name).stem))
        return dict(zip(self.fields, found.groups(), strict=True)) if found and self.fields else {}

    def speaker(self, recording: Recording, voice: str) -> tuple[str, str]:
        """With their sex."""
        return recording.speaker_of(voice or self._of_name(recording).get(_SPEAKER, ""))

    def of_file(self, recording: Recording, voice: str) -> list[str]:
        """The cells of the first columns, which no tier gives."""
        listed = recording.speakers.variables(self.speaker(recording, voice)[0])
        named = self._of_name(recording)
        return [
            *(listed.get(column, "") for column in recording.speakers.more_columns),
            *(named.get(field, "") for field in self._own_fields),
        ]

    def carried(self, tiers: Sequence[Tier], prefix: str) -> list[Tier | None]:
        """A speaker's own tier of that name goes before one that all share."""
        shared = [tier for tier in tiers if not prefix or not split_speaker(tier.name)[0]]
        own = [tier for tier in tiers if tier.name.startswith(prefix)]
        found = (
            matching_tiers(own, prefix + name) or matching_tiers(shared, name) or matching_tiers(tiers, name)
            for name in self.tiers
        )
        return [each[0] if len(each) == 1 else None for each in found]

    def doubts(self, recording: Recording, carried: Sequence[Tier | None]) -> list[tuple[str, str]]:
        doubts = [
            ("tier to carry not found", f'it has no single tier "{name}", so that column is empty.')
            for name, tier in zip(self.tiers, carried, strict=True)
            if tier is None
        ]
        if self.fields and not self._of_name(recording):
            doubts.append(
                ("name does not fit", f"its name is not like {self.name_fields}, so those columns are empty.")
            )
        return doubts


NO_STUDY = Study()


def label_at(tier: Tier | None, span: Span) -> str:
    """Of the interval that shares most time with `span`; or of all the points in it."""
    if tier is None:
        return ""
    if tier.is_points:
        first, stop = (bisect_right(tier.items, at, key=attrgetter("start_s")) for at in (span.start_s, span.end_s))
        return " ".join(point.text for point in tier.items[first:stop])
    shared_s = {
        item: min(item.end_s, span.end_s) - max(item.start_s, span.start_s)
        for item in (tier.items[at] for at in overlapping(span, tier.items))
    }
    best = max(shared_s, key=shared_s.__getitem__, default=None)
    # A neighbour's edge that is a little off must not label it.
    is_own = best and 2 * shared_s[best] >= min(span.end_s - span.start_s, best.end_s - best.start_s)
    return best.text if best and is_own else ""
