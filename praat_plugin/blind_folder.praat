form Label a blind sample of a folder
    comment You label random APs without seeing the model's answers
    folder Folder
    natural Sample_size 200
    integer Seed_(same_seed,_same_APs) 1
endform

@start
@tell: "folder", folder$
@tell: "size", string$ (sample_size)
@tell: "seed", string$ (seed)
@review: "review folder", 1
@finish

include tool.praat
include steps.praat
