"""A recipe is every setting from sound to probabilities. A model file holds its own."""

from dataclasses import dataclass
from typing import Any

from praat_dualglob.contours.inputs import ContourSettings
from praat_dualglob.ktobi.patterns import ENDINGS, PATTERNS
from praat_dualglob.pitch.track import TrackerSettings


@dataclass(frozen=True)
class EncoderSettings:
    """One entry per convolution; the last width is the embedding's. The defaults are the paper's."""

    kernels: tuple[int, ...] = (16, 12, 9, 6, 6, 6)
    channels: tuple[int, ...] = (16, 32, 64, 128, 256, 1024)
    strides: tuple[int, ...] = (1, 2, 2, 1, 1, 1)


@dataclass(frozen=True)
class AugmentationSettings:
    """Each contour gets between `fewest` and `most` of the `pool`. Sizes are in the units of the input."""

    pool: tuple[str, ...] = ("jitter", "scale", "mask", "shift", "warp")
    fewest: int = 2
    most: int = 3
    jitter: float = 0.02
    scale: float = 0.2
    mask: float = 0.2
    shift: float = 0.1
    warp: float = 0.2


@dataclass(frozen=True)
class TrainingSettings:
    """`objective` names the loss terms, which are added with equal weight. The defaults are the paper's."""

    objective: tuple[str, ...] = ("clean", "augmented")
    temperature: float = 0.1
    epochs: int = 50
    batch_size: int = 64
    duplicate_batch: bool = True
    learning_rate: float = 1e-2
    anneal: bool = False
    weight_decay: float = 1e-4
    lookahead_steps: int = 5
    lookahead_alpha: float = 0.9
    class_balanced: bool = False  # draw every pattern equally often, however rare
    bfloat16_on_cpu: bool = False  # mixed precision: faster on processors that have it, far slower on others


@dataclass(frozen=True)
class Recipe:
    name: str
    tracker: TrackerSettings = TrackerSettings()
    contour: ContourSettings = ContourSettings()
    encoder: EncoderSettings = EncoderSettings()
    augmentation: AugmentationSettings = AugmentationSettings()
    training: TrainingSettings = TrainingSettings()
    head: str = "lr"  # lr, rf or lightgbm
    syllable_count: bool = False  # give the head the count, one-hot up to four
    excludes_long_patterns: bool = False  # rule out patterns with more letters than the AP has syllables
    pools_speakers: bool = False  # pool a speaker's pitch over files without being asked
    onset_weight: float = 0.0  # the exponent of the prior from the onset consonant
    softening: float = 1.0  # calibration temperature
    pitch: str = "pyin"  # the method that tracked the training data
    patterns: tuple[str, ...] = PATTERNS  # the two label sets, in the order of the heads' outputs
    endings: tuple[str, ...] = ENDINGS
    ending_weight: float = 0.0  # the say of the boundary tone's head in the last letter of an IP-final pattern
    ip_pause_s: float = 0.15  # A pause this long always ends an IP. The model judges shorter ones.
    tuning: TrainingSettings = TrainingSettings(  # of fine-tuning on the public speech
        epochs=1, batch_size=128, duplicate_batch=False, learning_rate=8e-3, anneal=True
    )
    licence: str = ""  # of the speech that the weights learned from, where that restricts their use
    credit: str = ""


def recipe_from_json(fields: dict[str, Any]) -> Recipe:
    """The inverse of `dataclasses.asdict`, after a trip through JSON."""
    parts = {
        name: type(getattr(Recipe, name))(**{k: tuple(v) if isinstance(v, list) else v for k, v in value.items()})
        for name, value in fields.items()
        if isinstance(value, dict)
    }
    label_sets: dict[str, Any] = {name: tuple(fields[name]) for name in ("patterns", "endings")}
    return Recipe(**fields | parts | label_sets)


PAPER = Recipe("paper", pools_speakers=True)

DEFAULT = Recipe(
    "default",
    tracker=TrackerSettings(sr=8000, fmin_hz=45.0, fmax_hz=900.0, frame_length=320, hop_length=80, follows_glides=True),
    contour=ContourSettings("syllables", 48),
    encoder=EncoderSettings((5, 5, 5, 5, 5, 5), (32, 48, 64, 64, 96, 128), (1, 2, 1, 2, 1, 1)),
    augmentation=AugmentationSettings(jitter=0.04, scale=0.1, mask=0.08, shift=0.15, warp=0.1),
    training=TrainingSettings(
        objective=("clean", "augmented", "endings"),
        epochs=4,
        batch_size=256,
        duplicate_batch=False,
        anneal=True,
    ),
    syllable_count=True,
    excludes_long_patterns=True,
    onset_weight=1.0,
    ending_weight=0.6,
    ip_pause_s=0.8,
)

RECIPES = {recipe.name: recipe for recipe in (DEFAULT, PAPER)}
