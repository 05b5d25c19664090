"""The choices that decide a recording's labels."""

from dataclasses import dataclass, field

from praat_dualglob.corpus.options import CorpusOptions


@dataclass(frozen=True)
class Settings:
    """`force` drops a person's changes to our tiers."""

    options: CorpusOptions = field(default_factory=CorpusOptions)
    pitch: str = "pyin"
    use_text: bool = True
    force: bool = False
