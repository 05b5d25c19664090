form Review a folder
    comment Shows the APs that nobody has checked
include form_folder.praat
include form_review.praat
endform

@start
@tell: "folder", folder$
@tellFilter
@review: "review folder", 0
@finish

include tool.praat
include steps.praat
include showing.praat
