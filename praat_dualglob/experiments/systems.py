"""The systems that experiments compare: how each learns from one fold and labels the rest."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray

from praat_dualglob.evaluation.cases import Case
from praat_dualglob.evaluation.summary import text_only_patterns
from praat_dualglob.experiments.networks import BiLstm, Cnn, DLinear, InceptionTime, TimesNet, Transformer
from praat_dualglob.experiments.objectives import Ablation, Supervised, settle_statistics
from praat_dualglob.experiments.protocol import SEED, Protocol, narrowed
from praat_dualglob.ktobi.patterns import PATTERNS
from praat_dualglob.model.classifier import embed, features_of, pattern_probabilities
from praat_dualglob.model.recipe import PAPER, Recipe, TrainingSettings
from praat_dualglob.training.augmentation import augment
from praat_dualglob.training.examples import Examples, join_examples
from praat_dualglob.training.fitting import fit_heads
from praat_dualglob.training.heads import fit_head
from praat_dualglob.training.loop import batch_of, train_epochs
from praat_dualglob.training.objective import DualGlob

NETWORKS = {
    "1D-CNN": Cnn,
    "BiLSTM": BiLstm,
    "Transformer": Transformer,
    "InceptionTime": InceptionTime,
    "TimesNet": TimesNet,
    "DLinear": DLinear,
}
OWN = "own"  # the output of a system that has one
WITH_SYLLABLES = "+syllables"  # after a head's name
WITHOUT_TEXT = "without-text"
EMBEDDINGS = "embeddings"
_SUPERVISED_RATE = 3e-3
_ROCKET_KERNELS = 50_000

Outputs = dict[str, NDArray]  # for each name, the patterns given to the test APs after each scored epoch


@dataclass(frozen=True)
class System:
    """`kind` is one of NETWORKS, "MiniRocket", "text", "Dual-Glob", or "product": a recipe as `train` uses it."""

    kind: str
    recipe: Recipe = PAPER
    outputs: tuple[str, ...] = (OWN,)
    augmented: bool = False  # a baseline's training data gains an augmented copy
    dimension: int | None = None  # of the embedding, whatever the protocol's width
    sex: str = ""  # train and test on these speakers only

    def under(self, protocol: Protocol) -> "System":
        """With the protocol written into its recipe, so that equal systems compare equal."""
        training = replace(
            self.recipe.training,
            epochs=protocol.epochs,
            batch_size=PAPER.training.batch_size,
            class_balanced=protocol.class_balanced,
            bfloat16_on_cpu=protocol.bfloat16,
        )
        encoder = self.recipe.encoder
        if self.kind == "Dual-Glob":
            *inner, last = (narrowed(size, protocol.width) for size in encoder.channels)
            encoder = replace(encoder, channels=(*inner, self.dimension or last))
        return replace(self, recipe=replace(self.recipe, training=training, encoder=encoder), dimension=None)


def run_system(system: System, train: Examples, test: Examples, protocol: Protocol, device: torch.device) -> Outputs:
    """`train` holds at least two patterns."""
    system = system.under(protocol)
    torch.manual_seed(SEED)
    if system.augmented:
        train = join_examples([train, _augmented(train, system.recipe)])
    if system.kind == "text":
        return {OWN: _text_only(train, test)[None]}
    if system.kind == "MiniRocket":
        return {OWN: _minirocket(train, test, protocol)[None]}
    run = {"Dual-Glob": _dual_glob, "product": _product}.get(system.kind, _network)
    outputs = defaultdict(list)
    for name, output in run(system, train, test, protocol, device):
        outputs[name].append(output)
    return {name: np.stack(each) for name, each in outputs.items()}


def _scored_epochs(
    objective: DualGlob | Supervised,
    train: Examples,
    settings: TrainingSettings,
    protocol: Protocol,
    device: torch.device,
) -> Iterator[None]:
    for done, _ in enumerate(train_epochs(objective, train, settings, device), 1):
        if done > settings.epochs - protocol.scored_epochs:
            settle_statistics(objective, batch_of(train, device), settings.batch_size)
            yield


def _dual_glob(
    system: System, train: Examples, test: Examples, protocol: Protocol, device: torch.device
) -> Iterator[tuple[str, NDArray]]:
    recipe = system.recipe
    objective = Ablation(recipe) if recipe.training.objective[0] in Ablation.LOSSES else DualGlob(recipe)
    encoder, counting = objective.encoder, replace(recipe, syllable_count=True)
    for _ in _scored_epochs(objective, train, recipe.training, protocol, device):
        known, new = (features_of(encoder, part.contours, counting) for part in (train, test))
        for name in system.outputs:
            if name != EMBEDDINGS:
                kind = name.removesuffix(WITH_SYLLABLES)
                columns = slice(encoder.width if kind == name else None)
                head = fit_head(
                    kind,
                    known[:, columns],
                    train.patterns,
                    classes=len(PATTERNS),
                    seed=SEED,
                    balanced=protocol.class_balanced,
                )
                yield name, head.scores(new[:, columns]).argmax(1)
    if EMBEDDINGS in system.outputs:
        yield EMBEDDINGS, embed(encoder, test.contours)


def _product(
    system: System, train: Examples, test: Examples, protocol: Protocol, device: torch.device
) -> Iterator[tuple[str, NDArray]]:
    objective = DualGlob(system.recipe)
    for _ in _scored_epochs(objective, train, system.recipe.training, protocol, device):
        model = fit_heads(objective.encoder, train, system.recipe, seed=SEED)
        features = features_of(model.encoder, test.contours, model.recipe)
        for name, first_tones in ((OWN, test.first_tones.tolist()), (WITHOUT_TEXT, None)):
            yield name, pattern_probabilities(model, features, test.contours.syllables, first_tones).argmax(1)


def _network(
    system: System, train: Examples, test: Examples, protocol: Protocol, device: torch.device
) -> Iterator[tuple[str, NDArray]]:
    network = NETWORKS[system.kind](protocol.width)
    settings = replace(system.recipe.training, learning_rate=_SUPERVISED_RATE)
    new = batch_of(test, device)
    for _ in _scored_epochs(Supervised(network, settings), train, settings, protocol, device):
        network.eval()
        with torch.no_grad():
            parts = zip(new.contours.split(settings.batch_size), new.lengths.split(settings.batch_size), strict=True)
            scores = torch.cat([network(*part) for part in parts])
        yield OWN, scores.argmax(1).cpu().numpy()


def _minirocket(train: Examples, test: Examples, protocol: Protocol) -> NDArray[np.int64]:
    from sklearn.linear_model import RidgeClassifierCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sktime.transformations.rocket import MiniRocket

    rocket = MiniRocket(narrowed(_ROCKET_KERNELS, protocol.width), random_state=SEED).fit(train.contours.values)
    known, new = (rocket.transform(part.contours.values).to_numpy() for part in (train, test))
    ridge = RidgeClassifierCV(np.logspace(-3, 3, 10), class_weight="balanced" if protocol.class_balanced else None)
    return make_pipeline(StandardScaler(), ridge).fit(known, train.patterns).predict(new)


def _text_only(train: Examples, test: Examples) -> NDArray[np.int64]:
    # As two speakers, so that a test AP is guessed from the training APs alone.
    cases = [
        Case(PATTERNS[pattern], None, syllables=int(syllables), onset_tone=str(tone), speaker=side)
        for side, part in (("test", test), ("train", train))
        for pattern, syllables, tone in zip(part.patterns, part.contours.syllables, part.first_tones, strict=True)
    ]
    return np.array([PATTERNS.index(guess) for guess in text_only_patterns(cases)[: len(test)]])


def _augmented(examples: Examples, recipe: Recipe) -> Examples:
    contours = examples.contours
    values = augment(torch.tensor(contours.values), torch.tensor(contours.lengths), recipe.contour, recipe.augmentation)
    return replace(examples, contours=replace(contours, values=values.numpy()))
