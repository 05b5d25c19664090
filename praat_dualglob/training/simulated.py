"""The simulator's utterances as training examples."""

from collections.abc import Callable

from praat_dualglob.model.recipe import Recipe
from praat_dualglob.simulation.utterances import UTTERANCES_PER_SPEAKER, simulate_speakers
from praat_dualglob.training.examples import Examples, LabelledVoice, examples_of, join_examples

_POOLED_EVERY = 4


def simulate_examples(
    count: int, recipe: Recipe, *, seed: int, on_progress: Callable[[int], None] = lambda added: None
) -> Examples:
    """Some speakers are pooled over their utterances, so that the model serves `--speaker` too."""
    parts: list[Examples] = []
    total = 0
    speakers = simulate_speakers(seed=seed, step_s=recipe.tracker.step_s)
    while total < count:
        voices = [LabelledVoice(u.track, u.phrases, u.patterns, u.boundary_tones, u.speaker) for u in next(speakers)]
        # Clips are of little use without their speaker's range.
        every = _POOLED_EVERY if len(voices) == UTTERANCES_PER_SPEAKER else 1
        pooled = recipe.pools_speakers or len(parts) % every == 0
        parts.append(examples_of(voices, recipe, pooled=pooled, real=False)[: count - total])
        total += len(parts[-1])
        on_progress(len(parts[-1]))
    return join_examples(parts)
