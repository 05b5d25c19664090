form Label a blind sample
    comment You label random APs without seeing the model's answers
    natural Sample_size 100
    integer Seed_(same_seed,_same_APs) 1
endform

@start
@takeRecording
@tell: "size", string$ (sample_size)
@tell: "seed", string$ (seed)
@review: "review", 1
@finish

include tool.praat
include steps.praat
