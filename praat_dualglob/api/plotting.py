"""An utterance as a matplotlib figure. No global setting is changed, and pyplot is not imported."""

import io
from collections.abc import Sequence
from math import inf, isfinite

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from praat_dualglob.contours.cleaning import clean_pitch, to_hertz
from praat_dualglob.errors import UsageError
from praat_dualglob.utterance import AP, Utterance

_KOREAN_FONTS = (
    *("Apple SD Gothic Neo", "AppleGothic", "Malgun Gothic", "Gulim", "Noto Sans KR", "Noto Sans CJK KR"),
    *("Noto Sans CJK JP", "NanumGothic", "NanumBarunGothic", "UnDotum", "Baekmuk Dotum", "Arial Unicode MS"),
)
_USUAL_SPAN_S = 10.0
_MARGIN_S = 0.1
_INCHES_PER_S = 2.2
_LABEL_INCHES = 0.25  # tones closer than this take turns in two rows
_ROW = 0.09  # the height of a row of labels, as a share of the axes'
_BLUE, _ORANGE, _GREY = "#1f66b0", "#b8520a", "#aab3bf"


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """So that a notebook shows it, though it has not set pyplot up."""
        self.savefig(image := io.BytesIO(), format="png")
        return image.getvalue()


def plot_utterance(utterance: Utterance, start_s: float | None, end_s: float | None, ax: Axes | None) -> Figure:
    """The APs that reach into the span are drawn whole."""
    track, phrases = utterance.track, utterance.aps
    first_s, last_s = -inf if start_s is None else start_s, inf if end_s is None else end_s
    shown = [each for each in phrases if each.end_s > first_s and each.start_s < last_s]
    if not shown:
        raise UsageError(f"there is no AP there. They run from {phrases[0].start_s:.2f} to {phrases[-1].end_s:.2f} s.")
    if end_s is None:
        shown = [each for each in shown if each.start_s < shown[0].start_s + _USUAL_SPAN_S]
    clean = clean_pitch(track, phrases)
    last_s = clean.voice_ends_s.get(shown[-1].end_s, shown[-1].end_s)
    span_s = shown[0].start_s - _MARGIN_S, last_s + _MARGIN_S
    if ax is None:
        width = min(max(1 + _INCHES_PER_S * (span_s[1] - span_s[0]), 5), 40)
        ax = _Figure((width, 3.6), layout="constrained").add_subplot()

    frames = track.frames(shown[0].start_s, last_s)
    f0_hz = to_hertz(clean.pitch_st[frames])
    ax.plot(track.times_s[frames], f0_hz, color=_BLUE, linewidth=2)
    voiced_hz = f0_hz[np.isfinite(f0_hz)]
    low_hz, high_hz = (voiced_hz.min(), voiced_hz.max()) if len(voiced_hz) else (100, 200)
    reach_hz = max(high_hz - low_hz, 0.3 * low_hz)
    ax.set(xlim=span_s, ylim=(low_hz - 0.3 * reach_hz, low_hz + 1.5 * reach_hz), xlabel="Time (s)", ylabel="F0 (Hz)")
    _draw_labels(ax, shown)
    figure = ax.get_figure(root=True)
    assert figure
    return figure


def _draw_labels(ax: Axes, phrases: Sequence[AP]) -> None:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = [*rcParams["font.family"], *[name for name in _KOREAN_FONTS if name in installed][:1]]

    def write(time_s: float, height: float, text: str, color: str | None = None) -> None:
        place = {"transform": ax.get_xaxis_transform(), "ha": "center", "va": "center", "clip_on": True}
        ax.text(time_s, height, text, place, color=color, fontfamily=fonts, parse_math=False, usetex=False)

    for height in (_ROW, 1 - _ROW):
        ax.plot([0, 1], [height, height], transform=ax.transAxes, color=_GREY, linewidth=0.8)
    for phrase in phrases:
        for time_s in (phrase.start_s, phrase.end_s):
            for low, high in ((0, 1 - 3 * _ROW), (1 - _ROW, 1)):  # not through the tones' labels
                ax.axvline(time_s, low, high, color=_GREY, linewidth=1.2, zorder=1)
        write((phrase.start_s + phrase.end_s) / 2, 1 - _ROW / 2, phrase.pattern)
        for syllable in phrase.syllables:
            ax.axvline(syllable.start_s, ymax=_ROW, color=_GREY, linewidth=0.8)
            write((syllable.start_s + syllable.end_s) / 2, _ROW / 2, syllable.text)
    crowded_s = np.ptp(ax.get_xlim()) * _LABEL_INCHES * ax.figure.dpi / ax.bbox.width
    before_s, is_low = -inf, False
    for tone in (tone for phrase in phrases for tone in phrase.tones):
        is_low, before_s = not is_low and tone.time_s - before_s < crowded_s, tone.time_s
        height = 1 - _ROW * (2.3 if is_low else 1.6)
        write(tone.time_s, height, tone.symbol, _ORANGE)
        ax.axvline(tone.time_s, _ROW, height - _ROW / 2, color=_ORANGE, linewidth=0.6, linestyle=":")
        if isfinite(tone.f0_hz):
            ax.plot(tone.time_s, tone.f0_hz, "o", color=_ORANGE, markersize=4)
