"""One recording, from its files to its labelled tiers: `load`, `listen`, `label`."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from praat_dualglob.audio.sound import Audio, Samples, check_cover, open_audio
from praat_dualglob.compiling import Floats
from praat_dualglob.contours.cleaning import CleanPitch, clean_pitch, pitch_at
from praat_dualglob.corpus.discovery import NO_SOUND, Recording
from praat_dualglob.corpus.transcripts import read_transcript
from praat_dualglob.errors import DualGlobError, caused_by
from praat_dualglob.ktobi.flags import ALIGNMENT, STRAY_POINTS
from praat_dualglob.ktobi.reading import spoken_syllables
from praat_dualglob.labels.agreement import read_aps
from praat_dualglob.labels.corrected_pitch import with_corrections
from praat_dualglob.labels.ownership import DERIVED_TIERS, derived_tiers, replaced_tiers
from praat_dualglob.labels.reading import annotated_prefixes
from praat_dualglob.labels.record import SETTINGS_STAMP
from praat_dualglob.labels.writing import derived_tiers_of, label_tiers_of, stamped
from praat_dualglob.model.files import cached_model, cached_recipe
from praat_dualglob.phrasing.sentences import sentences_to_align
from praat_dualglob.phrasing.utterances import read_utterances
from praat_dualglob.pitch.given import with_pitch_file
from praat_dualglob.pitch.track import PitchTrack, TrackerSettings
from praat_dualglob.provenance.recall import settings_stamp, stamped_channel, stamped_range, stamped_settings
from praat_dualglob.settings import FROM_FILE, TIERS, Settings
from praat_dualglob.storage.cache import remembered
from praat_dualglob.textgrid.grid import Grid, read_grid
from praat_dualglob.textgrid.praat import build_textgrid
from praat_dualglob.textgrid.roles import PHONE_TIER, WORD_TIER, matching_tiers
from praat_dualglob.textgrid.tiers import SPEAKER_SEPARATOR, Item, Span, Tier
from praat_dualglob.utterance import AP, Tone, Utterance
from praat_dualglob.wording import count
from praat_dualglob.workers import report_part

BAD_GRID = "unreadable TextGrid"
BAD_TIERS = "missing or unusable tier"
NAME_TAKEN = "a tier has one of our names"
BAD_SOUND = "unreadable sound"
MISMATCH = "TextGrid and sound differ in length"
NOT_ALIGNED = "text does not fit the sound"
NOT_ANNOTATED = "not annotated"
NOT_LABELLED = "cannot be labelled"
LABEL_AND_POINTS = "label and tone points differed"

_TRACKING_SHARE = 0.7  # of a long recording's time
_TONE_REACH_S = 0.02  # A point of a person's has no pitch if it lies farther than this from any.


@dataclass(frozen=True)
class Annotation:
    """A recording on its way. `settings` are this grid's own, and `replaced` the tiers that are ours to rewrite."""

    grid: Grid
    settings: Settings
    utterances: tuple[Utterance, ...]
    replaced: tuple[Tier, ...] = ()
    tiers: tuple[Tier, ...] = ()  # those that the utterances are read from
    note: str = ""  # a doubt about the recording as a whole

    @property
    def aps(self) -> list[AP]:
        return [ap for utterance in self.utterances for ap in utterance.aps]

    @property
    def doubts(self) -> list[tuple[str, str]]:
        """About the recording as a whole, each with its cause."""
        doubts = [(MISMATCH, self.note)] if self.note else []
        doubts += dict.fromkeys(doubt for each in self.utterances for doubt in each.doubts)
        if found := [f"{each.voice} on {each.channel}" for each in self.utterances if each.channel]:
            doubts.append(
                ("speakers on their own channels", f"each speaker was heard on their own channel: {', '.join(found)}.")
            )
        if misfits := [ap for ap in self.aps if ALIGNMENT in ap.flags]:
            message = (
                f"the sound does not fit the text in {len(misfits):,} of {count(len(self.aps), 'AP')}, first at "
                f"{misfits[0].start_s:.2f} s. They are flagged {ALIGNMENT}. Check that the files belong together."
            )
            doubts.append((NOT_ALIGNED, message))
        return doubts


def annotate_grid(
    audio: Audio,
    grid: Grid,
    settings: Settings,
    *,
    transcript: Callable[[], Sequence[Item]] = tuple,
    device: str = "auto",
    only: tuple[float, float] | None = None,
    voice: str | None = None,
) -> Annotation:
    """All three steps, in memory. Labels every AP, or `only` those in a span of time.

    Forcing reaches every speaker, or just the one whose tiers have the prefix `voice`.
    """
    annotation = prepare(grid, settings, transcript, keeps_phrasing=only is not None)
    return label(listen(annotation, audio), device=device, only=only, voice=voice)


def load(recording: Recording, settings: Settings) -> tuple[Annotation, Audio]:
    """A recording, ready to be labelled. Whatever can be refused without hearing the sound is refused here."""
    transcript = partial(read_transcript, recording.transcripts, settings.encoding) if recording.transcripts else tuple
    if recording.transcripts and not os.path.lexists(recording.grid_path):
        audio = open_sound_of(recording, settings)
        return prepare(blank_grid(audio), settings, transcript), audio
    grid, settings = open_grid(recording, settings)
    return prepare(grid, settings, transcript), open_sound_of(recording, settings)


def blank_grid(sound: Span) -> Grid:
    """For a sound that has none."""
    words = Tier(WORD_TIER, (), number=1)
    return Grid(build_textgrid([words], sound.start_s, sound.end_s), (words,))


def open_grid(recording: Recording, settings: Settings) -> tuple[Grid, Settings]:
    """The TextGrid, and the settings that hold for it."""
    with caused_by(BAD_GRID):
        grid = read_grid(recording.grid_path, encoding=settings.encoding)
    return grid, stamped_settings(settings, grid.tiers, recording.grid_path.parent)


def prepare(
    grid: Grid, settings: Settings, transcript: Callable[[], Sequence[Item]] = tuple, *, keeps_phrasing: bool = False
) -> Annotation:
    """Tiers that the tool derived are worked out anew, unless a person has edited them or an option names them.

    `transcript` is read only if the grid has no text. With `keeps_phrasing`, forcing reaches the labels alone.
    """
    drops_edits = settings.force and not keeps_phrasing
    with caused_by(BAD_TIERS):
        named = [tier for name in settings.given(TIERS).values() for tier in matching_tiers(grid.tiers, name)]
        stale = [
            tier for tier, as_written in derived_tiers(grid.tiers) if (as_written or drops_edits) and tier not in named
        ]
        numbers = {tier.number for tier in stale}
        tiers = [tier for tier in grid.tiers if tier.number not in numbers]
        texts = {}
        for voice, sentences in sentences_to_align(tiers, settings).items():
            tiers = [tier for tier in tiers if tier is not sentences]
            stretches = sentences.items if sentences else transcript()
            spans = (
                Item(max(each.start_s, grid.start_s), min(each.end_s, grid.end_s), each.text) for each in stretches
            )
            if said := tuple(each for each in spans if each.start_s < each.end_s and spoken_syllables(each.text)):
                texts[voice] = said
            elif not sentences:  # The words that were once aligned are all the text there is.
                kept = [tier for tier in stale if tier.name.endswith(WORD_TIER)]
                tiers, stale = [*tiers, *kept], [tier for tier in stale if tier not in kept]
        utterances = _read(tiers, settings, texts)
    utterances = [
        replace(
            each,
            transcript=texts.get(each.voice, ()),
            derived=_derived(each, tiers, has_text=each.voice in texts, has_phones=bool(settings.phones)),
            pooled=stamped_range(settings, grid.tiers, each.prefix),
        )
        for each in utterances
    ]
    with caused_by(NAME_TAKEN):
        force = bool(settings.force)
        replaced = [tier for each in utterances for tier in replaced_tiers(grid.tiers, each, stale, force=force)]
    return Annotation(grid, settings, tuple(utterances), tuple(replaced), tuple(tiers))


def _read(tiers: Sequence[Tier], settings: Settings, words: Mapping[str, Sequence[Item]]) -> list[Utterance]:
    """With these voices' `words` as their tiers of words."""
    own = [Tier(Utterance(voice=voice).prefix + WORD_TIER, tuple(items)) for voice, items in words.items()]
    if not own:
        return read_utterances(tiers, settings)
    names = {tier.name for tier in own}
    ap_tier = settings.ap_tier if settings.ap_tier and matching_tiers(tiers, settings.ap_tier) else None
    return read_utterances(
        [*(tier for tier in tiers if tier.name not in names), *own], replace(settings, word_tier=None, ap_tier=ap_tier)
    )


def _derived(utterance: Utterance, tiers: Sequence[Tier], *, has_text: bool, has_phones: bool) -> tuple[str, ...]:
    is_edited = has_phones and any(tier.name == utterance.prefix + PHONE_TIER and tier.items for tier in tiers)
    return (WORD_TIER,) * has_text + utterance.derived + (PHONE_TIER,) * (has_phones and not is_edited)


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


def open_sound_of(recording: Recording, settings: Settings) -> Audio:
    """Audio that tells how far it has been read. It may be read twice."""
    if not recording.sound_path:
        raise DualGlobError("no single sound of this name. If it lies elsewhere, use --audio.", NO_SOUND)
    with caused_by(BAD_SOUND):
        audio = open_audio(recording.sound_path, channel=settings.channel)

    furthest = 0

    def read(first: int, stop: int) -> Samples:
        nonlocal furthest
        if first > furthest:
            furthest = first
            report_part(_TRACKING_SHARE * first / audio.sample_count)
        with caused_by(BAD_SOUND):
            return audio.read(first, stop)

    return replace(audio, read=read)


def check_sound(annotation: Annotation, audio: Audio) -> str:
    """Refuse a sound that cannot be this grid's. Returns a doubt, or nothing."""
    last_s = max(
        each.transcript[-1].start_s if each.transcript else each.units[-1].end_s for each in annotation.utterances
    )
    with caused_by(MISMATCH):
        return check_cover(audio.on_clock_of(annotation.grid), annotation.grid, last_s) or ""


def listen(annotation: Annotation, audio: Audio, tracker: TrackerSettings | None = None) -> Annotation:
    """Track the pitch, by default as the model wants it; align what the tiers leave open; and check that all fits."""
    from praat_dualglob.phrasing.timing import place_in_time  # This loads numba, which `check` does without.

    read = partial(_read, annotation.tiers, annotation.settings)
    return _heard(annotation, audio, tracker, partial(place_in_time, read=read))


def with_pitch(annotation: Annotation, audio: Audio, tracker: TrackerSettings) -> Annotation:
    """`listen`, for APs whose times and flags stand in the tiers."""
    from praat_dualglob.phrasing.timing import with_tracks

    return _heard(annotation, audio, tracker, with_tracks)


def _heard(
    annotation: Annotation, audio: Audio, tracker: TrackerSettings | None, step: Callable[..., Sequence[Utterance]]
) -> Annotation:
    settings, tiers, note = annotation.settings, annotation.grid.tiers, check_sound(annotation, audio)

    def track_of(sound: Audio) -> PitchTrack:
        own = tracker or cached_recipe(settings.model).tracker
        with caused_by(BAD_SOUND):
            return pitch_of(sound, own, settings.method)

    with caused_by(NOT_ALIGNED):
        utterances = step(annotation.utterances, audio.on_clock_of(annotation.grid), track_of)
    with caused_by(BAD_TIERS):
        heard = tuple(replace(each, track=with_corrections(each.track, tiers, each.prefix)) for each in utterances)
    return replace(annotation, utterances=heard, note=note)


def pitch_of(audio: Audio, tracker: TrackerSettings, method: str, span: Span | None = None) -> PitchTrack:
    """Of the whole sound, or of a span of it. A whole file is tracked only once."""
    from praat_dualglob.pitch.tracking import track_pitch

    own = "pyin" if method == FROM_FILE else method

    def measure() -> Floats:
        samples = audio.part(start_s, span.end_s) if span else audio.blocks()
        track = track_pitch(samples, audio.sr, tracker, method=own)
        return np.array([track.f0_hz, track.voicing, track.intensity_db])

    start_s = max(span.start_s, audio.start_s) if span else audio.start_s
    identity = () if span else audio.identity
    values = remembered((identity, tracker, own), np.float32, measure) if identity else measure()
    track = PitchTrack(start_s, tracker.step_s, *values.reshape(3, -1))
    return with_pitch_file(track, audio.path, audio.start_s) if method == FROM_FILE else track


def speakers_pitch(
    grid: Grid, prefix: str, audio: Audio, tracker: TrackerSettings, method: str, span: Span
) -> PitchTrack:
    """In a span of an annotated grid: from that speaker's channel, and with their corrections."""
    track = pitch_of(audio.only(stamped_channel(grid.tiers, prefix)), tracker, method, span)
    return with_corrections(track, grid.tiers, prefix)


def label(
    annotation: Annotation, *, device: str = "auto", only: tuple[float, float] | None = None, voice: str | None = None
) -> Annotation:
    """With the new tiers in its grid, and its APs as they stand there: `only` those that were labelled, if given."""
    grid, settings = annotation.grid, annotation.settings
    model = cached_model(settings.model, device)
    new: list[Tier] = []
    utterances = []
    with caused_by(NOT_LABELLED):
        for utterance in annotation.utterances:
            utterance = model.predict(utterance, use_text=not settings.ignore_text)
            force = bool(settings.force) and voice in (None, utterance.prefix)
            tiers, aps, told = label_tiers_of(utterance, grid.tiers, force=force, only=only)
            derived, stamps = derived_tiers_of(utterance, grid, annotation.replaced)
            if stamp := settings_stamp(settings, model.digest, utterance):
                stamps[SETTINGS_STAMP] = stamp
            new += [*derived, *stamped(tiers, stamps)]
            doubts = (*utterance.doubts, *((LABEL_AND_POINTS, line) for line in told))
            utterances.append(replace(utterance, aps=_with_heights(utterance, aps), doubts=doubts))
        if only is not None and not any(each.aps for each in utterances):
            raise DualGlobError(f"there is no AP from {only[0]:.3f} to {only[1]:.3f} s. Select one or more APs.")
        grid = grid.with_tiers(new, remove=[tier.number for tier in annotation.replaced])
    return replace(annotation, grid=grid, utterances=tuple(utterances), replaced=())


def _with_heights(predicted: Utterance, aps: tuple[AP, ...]) -> tuple[AP, ...]:
    """`aps`, with the pitch at each point that the model did not place."""
    if not any(ap.label or STRAY_POINTS in ap.flags for ap in aps):
        return aps
    placed = [tone for ap in predicted.aps for tone in ap.tones]
    return with_heights(aps, predicted.track, clean_pitch(predicted.track, predicted.aps), placed)


def with_heights(aps: Sequence[AP], track: PitchTrack, clean: CleanPitch, placed: Sequence[Tone]) -> tuple[AP, ...]:
    """A point at the time of a `placed` one has its height, which may be from beyond the AP's end."""
    known_hz = {tone.time_s: tone.f0_hz for tone in placed}

    def measured(ap: AP, tone: Tone) -> Tone:
        if tone.time_s in known_hz:
            return replace(tone, f0_hz=known_hz[tone.time_s])
        return replace(tone, f0_hz=pitch_at(track, clean, ap, [tone.time_s], reach_s=_TONE_REACH_S)[0])

    return tuple(replace(ap, tones=tuple(measured(ap, tone) for tone in ap.tones)) for ap in aps)


def read_as_it_stands(recording: Recording, candidates: Sequence[Settings]) -> Annotation:
    """`read_annotated` of a file. The APs' text is looked for with each of the settings in turn."""
    grid, settings = open_grid(recording, candidates[0])
    under: list[Utterance] = []
    for each in (settings, *candidates[1:]):
        with suppress(DualGlobError):
            under, settings = read_utterances(grid.tiers, each), each
            break
    with caused_by(BAD_TIERS):
        annotation = annotated_on(grid, settings, under)
    if not annotation.utterances:
        raise DualGlobError("not annotated. Run annotate on it first.", NOT_ANNOTATED)
    return annotation
