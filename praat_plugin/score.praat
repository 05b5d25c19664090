form Score the blind sample of a folder
    comment Compares the model's own answers with your labels in dg-blind
include form_folder.praat
endform

@start
@tell: "folder", folder$
@ask: "score"
@finish

include tool.praat
