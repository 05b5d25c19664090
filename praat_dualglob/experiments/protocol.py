"""How systems are trained and scored. The defaults are the paper's."""

from dataclasses import dataclass

SEED = 42
_NARROWEST = 32


@dataclass(frozen=True)
class Protocol:
    split: str = "stratified"  # or "speaker"
    folds: int = 5
    class_balanced: bool = False
    epochs: int = 50
    scored_epochs: int = 5
    run_folds: int | None = None  # train on the first few folds only
    width: float = 1.0  # the share of each layer's channels, and of MiniRocket's kernels
    most_aps: int | None = None  # of larger data, take a random sample
    bfloat16: bool = False
    device: str = "cpu"

    def describe(self, aps: int) -> list[str]:
        """The protocol in sentences, and then all that it cuts from the paper's for data of this size."""
        kind = "stratified folds" if self.split == "stratified" else "folds with speakers held out"
        balance = " Training is class-balanced." if self.class_balanced else ""
        precision = f" Networks train on {self.device.upper()} in {'bfloat16' if self.bfloat16 else 'float32'}."
        paper, cuts = Protocol(), []
        if self.most_aps and self.most_aps < aps:
            cuts.append(f"a random {self.most_aps:,} of {aps:,} APs")
        if self.run_folds and self.run_folds < self.folds:
            cuts.append(f"{self.run_folds} of the {self.folds} folds run")
        if self.epochs < paper.epochs:
            cuts.append(f"{self.epochs} epochs, not {paper.epochs}")
        if self.scored_epochs < paper.scored_epochs:
            cuts.append(f"the last {self.scored_epochs} scored, not the last {paper.scored_epochs}")
        if self.width < 1:
            cuts.append(f"layers (down to {_NARROWEST} channels) and MiniRocket at {self.width:g} of their width")
        lines = [f"{self.folds} {kind}, seed {SEED}, {self.epochs} epochs.{balance}{precision}"]
        return [*lines, f"Cut from the paper's protocol: {'; '.join(cuts)}."] if cuts else lines


QUICK = Protocol(epochs=8, scored_epochs=1, run_folds=2, width=0.125, most_aps=1200)


def narrowed(channels: int, width: float) -> int:
    """A multiple of 8, as attention heads need. Layers that are small already keep their size."""
    return min(channels, max(_NARROWEST, 8 * round(channels * width / 8)))
