"""Rebuild the aligner's weights from sounds and transcripts alone.

    python -m praat_dualglob.training.aligner SOURCE --out FILE [--hold-out SPEAKER...]

SOURCE is a clone of the public corpus, or an indexed copy. One Gaussian for each state gives first times from a flat
start. The network learns those from spoiled copies of the sounds, and realigns them as it goes.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from parselmouth import praat
from safetensors.numpy import save_file
from scipy import fft, signal
from threadpoolctl import threadpool_limits
from torch import nn

from praat_dualglob.alignment.hearing import BANDS, LAYERS, STEP_S, band_powers, normalised, state_costs
from praat_dualglob.alignment.search import best_route
from praat_dualglob.alignment.states import OUTPUTS, SILENCE, Chain, chain_of
from praat_dualglob.audio.sound import open_audio
from praat_dualglob.compiling import Floats, Integers
from praat_dualglob.contours.cleaning import to_hertz, to_semitones
from praat_dualglob.ktobi.hangul import hangul_syllables
from praat_dualglob.ktobi.reading import spoken_words
from praat_dualglob.simulation import speech
from praat_dualglob.simulation.script import draw_speaker
from praat_dualglob.simulation.utterances import intone
from praat_dualglob.textgrid.tiers import Item
from praat_dualglob.training.public_speech import CREDIT, LICENCE, PublicSentence, read_public_speech
from praat_dualglob.utterance import AP

_SYNTHETIC_UTTERANCES = 90
_GAUSSIAN_ROUNDS = 14
_CEPSTRA = 13
_VOICE_BANDS = 8
_RELEASE, _CLOSURE = 4, 12  # frames after and before loud sound that may belong to a word
_LOUDNESS_ODDS = 4.0
_WIDTH = 128
_ROUNDS = 18
_REALIGN_AFTER = (0.2, 0.5)  # shares of the rounds
_SENTENCES_PER_ROUND = 1000
_STRETCH, _BATCH = 100, 16  # frames, and stretches of them
_LEARNING_RATE = 5e-3


@dataclass
class Example:
    """`parts` are stretches of frames with the words said in each; `targets` is the present state of each frame."""

    speaker: str
    powers: Floats
    parts: list[tuple[slice, list[Chain]]]
    targets: Integers


def train_aligner(sentences: Sequence[PublicSentence], *, seed: int, rounds: int = _ROUNDS) -> dict[str, Floats]:
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        examples = [*map(_read_example, sentences), *_synthetic_examples(sentences, seed)]
        _align_with_gaussians(examples)
        return _train_network(examples, np.random.default_rng(seed), rounds)


def _read_example(sentence: PublicSentence) -> Example:
    """The flat start shares out the loud frames evenly among the states."""
    audio = open_audio(sentence.sound)
    powers = band_powers(audio.blocks(), audio.sr)
    chains = [chain_of(word.syllables) for word in spoken_words(sentence.transcript) if word.syllables]
    loudness = np.convolve(powers.sum(axis=1), np.ones(9), "same")
    loud = loudness > loudness.max() * 10**-3.5
    targets = np.full(len(powers), SILENCE)
    targets[loud] = _evenly(chains, loud.sum())
    return Example(sentence.speaker, powers, [(slice(None), chains)], targets)


def _evenly(chains: Sequence[Chain], frames: int) -> Integers:
    states = np.concatenate([chain.states for chain in chains])
    return states[np.arange(frames) * len(states) // frames]


def _synthetic_examples(sentences: Sequence[PublicSentence], seed: int) -> Iterator[Example]:
    """Speech like that of `simulate` and the examples, whose syllables are said one by one at known times."""
    random = Random(seed)
    praat.run(f"random_initializeWithSeedUnsafelyButPredictably({seed})")
    texts = [syllable for sentence in sentences for syllable in hangul_syllables(sentence.transcript)]
    for number in range(min(_SYNTHETIC_UTTERANCES, len(sentences))):
        speaker = draw_speaker(random)
        planned, melody_st, _ = intone(random, speaker, speech.STEP_S)
        syllables = tuple(
            Item(each.start_s, each.end_s, random.choice(texts) if number % 3 else each.text)
            for phrase in planned
            for each in phrase.syllables
        )
        phrase = AP(syllables[0].start_s, syllables[-1].end_s, "", syllables)
        sound = speech.speak([phrase], to_hertz(melody_st + to_semitones(speaker.median_hz)))
        powers = band_powers([sound.values[0].astype(np.float32)], speech.SR)
        parts = [(slice(round(s.start_s / STEP_S), round(s.end_s / STEP_S)), [chain_of((s.text,))]) for s in syllables]
        targets = np.full(len(powers), SILENCE)
        for frames, chains in parts:
            targets[frames] = _evenly(chains, len(targets[frames]))
        yield Example(f"synthetic {number % 3}", powers, parts, targets)
    praat.run("random_initializeSafelyAndUnpredictably()")


def _realign(example: Example, costs: Floats) -> None:
    """A studio recording's loudness shows where its voice ends, which keeps final rises in and breaths out."""

    def is_near(levels: Floats, below_db: float, after: int, before: int) -> NDArray[np.bool_]:
        is_loud = levels > np.percentile(levels, 95) * 10 ** (-below_db / 10)
        return np.convolve(is_loud, np.ones(after + 1 + before))[before:][: len(levels)] > 0

    costs[is_near(example.powers[:, :_VOICE_BANDS].sum(axis=1), 30, _RELEASE, 0), SILENCE] += _LOUDNESS_ODDS
    costs[~is_near(example.powers.sum(axis=1), 30, _RELEASE, _CLOSURE), SILENCE] -= _LOUDNESS_ODDS
    for frames, chains in example.parts:
        if route := best_route(costs[frames], chains):
            example.targets[frames] = route.states[route.places]


def _align_with_gaussians(examples: Sequence[Example]) -> None:
    features = [_cepstra(example.powers) for example in examples]
    stacked = np.concatenate(features)
    moments = torch.from_numpy(np.hstack([np.ones_like(stacked[:, :1]), stacked, stacked**2]))
    for _ in range(_GAUSSIAN_ROUNDS):
        targets = torch.from_numpy(np.concatenate([example.targets for example in examples]))
        # A few average frames in every state keep the rare ones sane.
        sums = (10 * moments.mean(dim=0)).repeat(OUTPUTS, 1).index_add(0, targets, moments).numpy()
        means, squares = np.hsplit(sums[:, 1:] / sums[:, :1], 2)
        precisions = 1 / (squares - means**2)
        constants = (means**2 * precisions - np.log(precisions)).sum(axis=1)
        for example, values in zip(examples, features, strict=True):
            distances = values**2 @ precisions.T - 2 * values @ (means * precisions).T + constants
            _realign(example, distances / 4)  # Half the log likelihood, since frames overlap.


def _cepstra(powers: Floats) -> Floats:
    """With their first and second differences."""
    cepstra = fft.dct(normalised(powers), norm="ortho")[:, :_CEPSTRA]
    slopes = np.gradient(cepstra, axis=0)
    return np.hstack([cepstra, slopes, np.gradient(slopes, axis=0)])


def _wandering(frames: int, period: int, random: np.random.Generator) -> NDArray[np.float64]:
    """Straight lines between standard normal values that lie `period` frames apart."""
    knots = random.standard_normal(frames // period + 2)
    return np.interp(np.arange(frames) / period, np.arange(len(knots)), knots)


def _retimed(targets: Integers, random: np.random.Generator) -> NDArray[np.float64]:
    """Where to sample for the uneven tempo of free speech, which is quicker than reading but drawls before a pause."""
    lengths = np.exp(random.uniform(-0.45, 0.15) + 0.2 * _wandering(len(targets), 25, random))
    for end in np.flatnonzero((targets[:-1] != SILENCE) & (targets[1:] == SILENCE)):
        lengths[max(end - 16, 0) : max(end - _RELEASE, 0)] *= random.choice((1, 1, 1.5, 2.2, 4))
    times = np.cumsum(lengths[:-1])
    return np.interp(np.arange(times[0], times[-1]), times, np.arange(len(times)))


def _spoiled(example: Example, other: Example, random: np.random.Generator) -> tuple[Floats, Integers]:
    """Features and targets as from another speaker, tempo, room and microphone. `other` talks in the background."""
    frames = _retimed(example.targets, random)
    before, share = frames.astype(int), (frames % 1).astype(np.float32)[:, None]
    powers = example.powers[before] * (1 - share) + example.powers[before + 1] * share
    targets = example.targets[np.rint(frames).astype(int)]

    bands = np.arange(BANDS)
    warped = bands + np.interp(bands, (0, 8, 24, BANDS), random.normal(0, (0.4, 0.6, 0.8, 0.8)) + random.normal(0, 0.5))
    powers = powers @ np.maximum(1 - abs(bands[:, None] - warped.clip(0, BANDS - 1)), 0).astype(np.float32)
    level = powers.mean(axis=0)
    powers *= np.exp(_wandering(len(powers), 30, random) * random.uniform(0, 1.5)).astype(np.float32)[:, None]

    def colour(spread: float) -> Floats:
        return np.exp(np.interp(bands, np.linspace(0, BANDS, 6), random.normal(0, spread, 6))).astype(np.float32)

    def flutter() -> Floats:
        """Noise wavers more in the narrow low bands."""
        return np.exp(random.standard_normal(powers.shape, np.float32) * np.linspace(0.8, 0.3, BANDS, dtype=np.float32))

    if random.random() < 0.55:
        decay = 10 ** (-6 * STEP_S / random.uniform(0.2, 1.2))
        echo = signal.lfilter([0, 0, 1 - decay], [1, -decay], powers, axis=0).astype(np.float32)
        powers += echo * flutter() * colour(0.5) * 10 ** random.uniform(-2, -0.3)
    if random.random() < 0.5:  # Breaths and rustles in the pauses.
        swell = _wandering(len(powers), 15, random).clip(min=0) ** 2 * (targets == SILENCE)
        shape = np.sqrt(level) * colour(1.5) * np.minimum(bands / 10 + 0.05, 1) ** 2
        powers += swell[:, None] * flutter() * shape * (level.sum() / shape.sum() * 10 ** random.uniform(-3, -1.2))
    if random.random() < 0.2:
        babble = np.resize(other.powers, powers.shape)
        powers += babble * (level.sum() / other.powers.mean(axis=0).sum() * 10 ** random.uniform(-3.5, -2))
    if random.random() < 0.3:
        cut = np.minimum(bands - random.uniform(-3, 6), random.uniform(27, 44) - bands)
        powers *= np.exp(2.5 * cut.clip(max=0)).astype(np.float32)
    if random.random() < 0.75:
        shape = level ** random.uniform(0, 1) * colour(1.0)
        powers += flutter() * shape * (level.sum() / shape.sum() * 10 ** random.uniform(-4.5, -1))
    if random.random() < 0.3:  # Clips are often cut close.
        first, last = np.flatnonzero(targets != SILENCE)[[0, -1]]
        kept = slice(max(first - random.integers(10), 0), last + random.integers(10))
        powers, targets = powers[kept], targets[kept]
    if random.random() < 0.02:  # A recording with nobody in it.
        powers, targets = flutter() ** random.uniform(0, 1.3), np.full_like(targets, SILENCE)
    features = normalised(powers) * random.uniform(0.8, 1.15) + np.log(colour(0.4))
    masked = random.integers(BANDS)
    features[:, masked : masked + random.integers(5)] = features.mean(axis=1, keepdims=True)
    return features, targets


class _Network(nn.Module):
    """What `alignment.hearing` runs, before batch normalisation is folded into the weights."""

    def __init__(self) -> None:
        super().__init__()
        inputs = [BANDS] + [_WIDTH] * (len(LAYERS) - 1)
        self.layers = nn.ModuleList(
            nn.Linear(kernel * width, _WIDTH, bias=False) for width, (kernel, _) in zip(inputs, LAYERS, strict=True)
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(_WIDTH) for _ in LAYERS)
        self.output = nn.Linear(_WIDTH, OUTPUTS)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        """A batch is one row of frames, which wraps around."""
        for number, (kernel, dilation) in enumerate(LAYERS):
            windows = torch.cat([hidden.roll((kernel // 2 - tap) * dilation, 0) for tap in range(kernel)], dim=1)
            output = self.norms[number](self.layers[number](windows)).relu()
            hidden = hidden + output if number else output
        return self.output(hidden)

    def weights(self, examples: Sequence[Example]) -> dict[str, Floats]:
        state = {name: tensor.numpy() for name, tensor in self.state_dict().items()}
        counts = np.bincount(np.concatenate([example.targets for example in examples]), minlength=OUTPUTS) + 100
        weights = {
            "output.weight": state["output.weight"].T,
            "output.bias": state["output.bias"],
            "log_prior": np.log(counts / counts.sum()),
        }
        for number in range(len(LAYERS)):
            gain = state[f"norms.{number}.weight"] / np.sqrt(state[f"norms.{number}.running_var"] + 1e-5)
            weights[f"layer{number}.weight"] = state[f"layers.{number}.weight"].T * gain
            weights[f"layer{number}.bias"] = (
                state[f"norms.{number}.bias"] - state[f"norms.{number}.running_mean"] * gain
            )
        return {name: np.array(values, np.float32, order="C") for name, values in weights.items()}


def _batches(examples: Sequence[Example], random: np.random.Generator) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """One round's worth. Speakers who have many sentences are drawn less often than their share."""
    speakers = [example.speaker for example in examples]
    chances = np.array([speakers.count(speaker) for speaker in speakers]) ** -0.5
    drawn = random.choice(len(examples), (min(_SENTENCES_PER_ROUND, len(examples)), 2), p=chances / chances.sum())
    spoiled = [_spoiled(examples[one], examples[other], random) for one, other in drawn]
    features, targets = (torch.from_numpy(np.concatenate(parts)) for parts in zip(*spoiled, strict=True))
    frames = torch.from_numpy(random.permutation(len(targets) // _STRETCH))[:, None] * _STRETCH + torch.arange(_STRETCH)
    return [(features[batch.ravel()], targets[batch.ravel()]) for batch in frames.split(_BATCH)]


def _train_network(examples: Sequence[Example], random: np.random.Generator, rounds: int) -> dict[str, Floats]:
    network = _Network()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    for number in range(rounds):
        batches = _batches(examples, random)
        for step, (features, targets) in enumerate(batches):
            progress = (number + (step + 1) / len(batches)) / rounds
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(progress / 0.03, 1.01 - progress)
            loss = nn.functional.cross_entropy(network(features), targets)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        if number + 1 in [round(share * rounds) for share in _REALIGN_AFTER]:
            weights = network.weights(examples)
            for example in examples:
                _realign(example, state_costs(normalised(example.powers), weights))
    return network.weights(examples)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--hold-out", nargs="+", default=[], metavar="SPEAKER", help="the corpus's codes, such as ava")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=_ROUNDS)
    options = parser.parse_args(arguments)
    sentences = read_public_speech(options.source)
    if unknown := set(options.hold_out) - {sentence.speaker for sentence in sentences}:
        parser.error(f"there is no speaker {', '.join(sorted(unknown))} in {options.source}.")
    sentences = [sentence for sentence in sentences if sentence.speaker not in options.hold_out]
    metadata = {"licence": LICENCE, "credit": CREDIT, "seed": str(options.seed), "held_out": " ".join(options.hold_out)}
    save_file(train_aligner(sentences, seed=options.seed, rounds=options.rounds), options.out, metadata)


if __name__ == "__main__":
    main()
