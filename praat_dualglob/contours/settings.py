"""The two layouts of the model's input."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ContourSettings:
    """`kind` is "frames", the tracker's own frames padded as in the paper, or "syllables", time warped to them.

    Channels come in the order: pitch, other measurements, positions.
    """

    kind: str = "frames"
    frames: int = 200

    def __post_init__(self) -> None:
        if self.kind not in ("frames", "syllables") or self.frames not in range(10, 2001):
            raise ValueError(f"no input has {self.frames} frames of the kind {self.kind}")

    @property
    def padded(self) -> bool:
        return self.kind == "frames"

    @property
    def pitch_channels(self) -> int:
        return 1 if self.padded else 3

    @property
    def measured_channels(self) -> int:
        return 1 if self.padded else 5

    @property
    def channels(self) -> int:
        return 1 if self.padded else 20
