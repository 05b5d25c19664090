form Label a blind sample
    comment You label random APs without seeing the model's answers
include form_blind.praat
endform

@start
@takeRecording
@tell: "sample_size", string$ (sample_size)
@tell: "seed", string$ (seed)
@review: "review", 1
@finish

include tool.praat
include steps.praat
include showing.praat
