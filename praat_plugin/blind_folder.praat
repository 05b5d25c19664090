form Label a blind sample of a folder
    comment You label random APs without seeing the model's answers
include form_folder.praat
include form_blind.praat
endform

@start
@tell: "folder", folder$
@tell: "sample_size", string$ (sample_size)
@tell: "seed", string$ (seed)
@review: "review folder", 1
@finish

include tool.praat
include steps.praat
include showing.praat
