"""One recording, from its files to its labelled tiers: `load`, `listen`, `label`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from praat_dualglob.audio.sound import Audio, Samples, check_cover, open_audio
from praat_dualglob.contours.cleaning import clean_pitch, pitch_at
from praat_dualglob.corpus.discovery import NO_SOUND, Recording
from praat_dualglob.errors import DualGlobError, caused_by
from praat_dualglob.ktobi.flags import STRAY_POINTS
from praat_dualglob.labels.ownership import DERIVED_TIERS, derived_tiers, replaced_tiers
from praat_dualglob.labels.reading import annotated_prefixes, read_aps
from praat_dualglob.labels.record import SETTINGS_STAMP
from praat_dualglob.labels.writing import derived_tiers_of, label_tiers_of, stamped
from praat_dualglob.model.files import cached_model, cached_recipe
from praat_dualglob.phrasing.timing import timed
from praat_dualglob.phrasing.utterances import read_utterances
from praat_dualglob.pitch.track import PitchTrack, TrackerSettings
from praat_dualglob.provenance.recall import settings_stamp, stamped_range, stamped_settings
from praat_dualglob.settings import TIERS, Settings
from praat_dualglob.textgrid.grid import Grid, read_grid
from praat_dualglob.textgrid.roles import matching_tiers
from praat_dualglob.textgrid.tiers import SPEAKER_SEPARATOR, Tier
from praat_dualglob.utterance import AP, Tone, Utterance
from praat_dualglob.workers import report_part

BAD_GRID = "unreadable TextGrid"
BAD_TIERS = "missing or unusable tier"
NAME_TAKEN = "a tier has one of our names"
BAD_SOUND = "unreadable sound"
MISMATCH = "TextGrid and sound differ in length"
NOT_LABELLED = "cannot be labelled"

_TRACKING_SHARE = 0.7  # of a long recording's time
_TONE_REACH_S = 0.02  # A point of a person's has no pitch if it lies farther than this from any.


@dataclass(frozen=True)
class Annotation:
    """A recording on its way. `settings` are this grid's own, and `replaced` the tiers that are ours to rewrite."""

    grid: Grid
    settings: Settings
    utterances: tuple[Utterance, ...]
    replaced: tuple[Tier, ...] = ()
    note: str = ""  # a doubt about the recording as a whole

    @property
    def aps(self) -> list[AP]:
        return [ap for utterance in self.utterances for ap in utterance.aps]


def annotate_grid(
    audio: Audio, grid: Grid, settings: Settings, *, device: str = "auto", only: tuple[float, float] | None = None
) -> Annotation:
    """All three steps, in memory. Labels every AP, or `only` those in a span of time."""
    annotation = prepare(grid, settings, keeps_phrasing=only is not None)
    return label(listen(annotation, audio), device=device, only=only)


def load(recording: Recording, settings: Settings) -> Annotation:
    """A recording's TextGrid, ready to be labelled. Whatever can be refused without the sound is refused here."""
    return prepare(*open_grid(recording, settings))


def open_grid(recording: Recording, settings: Settings) -> tuple[Grid, Settings]:
    """The TextGrid, and the settings that hold for it."""
    with caused_by(BAD_GRID):
        grid = read_grid(recording.grid_path, encoding=settings.encoding)
    return grid, stamped_settings(settings, grid.tiers, recording.grid_path.parent)


def prepare(grid: Grid, settings: Settings, *, keeps_phrasing: bool = False) -> Annotation:
    """Tiers that the tool derived are worked out anew, unless a person has edited them or an option names them.

    With `keeps_phrasing`, forcing reaches the labels alone, and not a whole tier of edited APs.
    """
    drops_edits = settings.force and not keeps_phrasing
    with caused_by(BAD_TIERS):
        named = [tier for name in settings.given(TIERS).values() for tier in matching_tiers(grid.tiers, name)]
        stale = [
            tier for tier, as_written in derived_tiers(grid.tiers) if (as_written or drops_edits) and tier not in named
        ]
        numbers = {tier.number for tier in stale}
        utterances = read_utterances([tier for tier in grid.tiers if tier.number not in numbers], settings)
    with caused_by(NAME_TAKEN):
        force = bool(settings.force)
        replaced = [tier for each in utterances for tier in replaced_tiers(grid.tiers, each, stale, force=force)]
    utterances = [replace(each, pooled=stamped_range(settings, grid.tiers, each.prefix)) for each in utterances]
    return Annotation(grid, settings, tuple(utterances), tuple(replaced))


def read_annotated(grid: Grid, settings: Settings) -> Annotation:
    """The APs as they stand in the `dg-` tiers, corrections included. Nothing is labelled."""
    with caused_by(BAD_TIERS):
        return annotated_on(grid, settings, read_utterances(grid.tiers, settings))


def annotated_on(grid: Grid, settings: Settings, under: Sequence[Utterance]) -> Annotation:
    """The same, with the text and syllables of `under`, as far as it has the speakers."""
    units, names = {each.prefix: each.units for each in under}, {tier.name for tier in grid.tiers}
    utterances = [
        Utterance(
            tuple(aps),
            voice=prefix.removesuffix(SPEAKER_SEPARATOR),
            derived=tuple(name for name in DERIVED_TIERS if prefix + name in names),
        )
        for prefix in annotated_prefixes(grid.tiers)
        if (aps := read_aps(grid.tiers, prefix, units.get(prefix, ())))
    ]
    return Annotation(grid, settings, tuple(utterances))


def open_sound_of(recording: Recording, settings: Settings, *, share: float = _TRACKING_SHARE) -> Audio:
    """Audio that tells how far it has been read. Reading all of it is that `share` of the running task."""
    if not recording.sound_path:
        raise DualGlobError("no single sound of this name. If it lies elsewhere, use --audio.", NO_SOUND)
    with caused_by(BAD_SOUND):
        audio = open_audio(recording.sound_path, channel=settings.channel)

    def read(first: int, stop: int) -> Samples:
        if first:
            report_part(share * first / audio.sample_count)
        with caused_by(BAD_SOUND):
            return audio.read(first, stop)

    return replace(audio, read=read)


def check_sound(annotation: Annotation, audio: Audio) -> str:
    """Refuse a sound that cannot be this grid's. Returns a doubt, or nothing."""
    last_s = max(each.units[-1].end_s for each in annotation.utterances)
    with caused_by(MISMATCH):
        return check_cover(audio.on_clock_of(annotation.grid), annotation.grid, last_s) or ""


def listen(
    annotation: Annotation, audio: Audio, tracker: TrackerSettings | None = None, track: PitchTrack | None = None
) -> Annotation:
    """Track the pitch, by default as the model wants it, and work out the syllables and APs that the tiers leave open.

    `track` is the sound's, if that is at hand.
    """
    settings, note = annotation.settings, check_sound(annotation, audio)
    audio = audio.on_clock_of(annotation.grid)
    if track is None:
        from praat_dualglob.pitch.tracking import track_pitch  # numba, which `check` does without

        tracker = tracker or cached_recipe(settings.model).tracker
        with caused_by(BAD_SOUND):
            track = track_pitch(audio.blocks(), audio.sr, tracker, method=settings.method)
    track = replace(track, start_s=audio.start_s)
    return replace(annotation, utterances=tuple(timed(each, track) for each in annotation.utterances), note=note)


def label(annotation: Annotation, *, device: str = "auto", only: tuple[float, float] | None = None) -> Annotation:
    """With the new tiers in its grid, and its APs as they stand there: `only` those that were labelled, if given."""
    grid, settings = annotation.grid, annotation.settings
    model = cached_model(settings.model, device)
    new: list[Tier] = []
    utterances = []
    with caused_by(NOT_LABELLED):
        for utterance in annotation.utterances:
            utterance = model.predict(utterance, use_text=not settings.ignore_text)
            tiers, aps = label_tiers_of(utterance, grid.tiers, force=bool(settings.force), only=only)
            derived, stamps = derived_tiers_of(utterance, grid, annotation.replaced)
            if stamp := settings_stamp(settings, model.digest, utterance.pooled):
                stamps[SETTINGS_STAMP] = stamp
            new += [*derived, *stamped(tiers, stamps)]
            utterances.append(replace(utterance, aps=_with_heights(utterance, aps)))
        if only is not None and not any(each.aps for each in utterances):
            raise DualGlobError(f"there is no AP from {only[0]:.3f} to {only[1]:.3f} s. Select one or more APs.")
        grid = grid.with_tiers(new, remove=[tier.number for tier in annotation.replaced])
    return replace(annotation, grid=grid, utterances=tuple(utterances), replaced=())


def _with_heights(predicted: Utterance, aps: tuple[AP, ...]) -> tuple[AP, ...]:
    """`aps`, with the pitch at each point that the model did not place."""
    known_hz = {tone.time_s: tone.f0_hz for ap in predicted.aps for tone in ap.tones}
    if not any(ap.label or STRAY_POINTS in ap.flags for ap in aps):
        return aps
    clean = clean_pitch(predicted.track, predicted.aps)

    def measured(ap: AP, tone: Tone) -> Tone:
        [f0_hz] = pitch_at(predicted.track, clean, ap, [tone.time_s], reach_s=_TONE_REACH_S)
        return replace(tone, f0_hz=known_hz.get(tone.time_s, f0_hz))

    return tuple(replace(ap, tones=tuple(measured(ap, tone) for tone in ap.tones)) for ap in aps)
