"""The plain pipeline, librosa.pyin and then the network on one AP at a time: `plain RECIPE FOLDER`.

Prints the seconds after the imports and a first file. It writes nothing, and untrained weights take as long as any.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import librosa
import torch

from praat_dualglob.contours.inputs import make_contours
from praat_dualglob.model.encoder import Encoder
from praat_dualglob.model.recipe import RECIPES, Recipe
from praat_dualglob.phrasing.utterances import read_utterances
from praat_dualglob.pitch.track import PitchTrack
from praat_dualglob.settings import Settings
from praat_dualglob.textgrid.grid import read_grid


def label(path: Path, recipe: Recipe, encoder: Encoder) -> None:
    tracker = recipe.tracker
    frames = {"frame_length": tracker.frame_length, "hop_length": tracker.hop_length}
    samples, sr = librosa.load(path, sr=tracker.sr)
    f0_hz, _, voicing = librosa.pyin(samples, sr=sr, fmin=tracker.fmin_hz, fmax=tracker.fmax_hz, **frames)
    intensity_db = librosa.amplitude_to_db(librosa.feature.rms(y=samples, **frames)[0])
    track = PitchTrack(0, tracker.hop_length / sr, f0_hz, voicing, intensity_db)
    for voice in read_utterances(read_grid(path.with_suffix(".TextGrid")).tiers, Settings()):
        contours, _, _ = make_contours(replace(voice, track=track), recipe.contour)
        for values in contours.values:
            encoder(torch.from_numpy(values[None]))


def main(recipe: Recipe, folder: Path) -> None:
    encoder, paths = Encoder(recipe.contour.channels, recipe.encoder).eval(), sorted(folder.rglob("*.wav"))
    with torch.inference_mode():
        label(paths[0], recipe, encoder)
        start_s = time.perf_counter()
        for path in paths:
            label(path, recipe, encoder)
    print(time.perf_counter() - start_s)


if __name__ == "__main__":
    main(RECIPES[sys.argv[1]], Path(sys.argv[2]))
