form Review some APs
include form_review.praat
endform

@start
@takeRecording
@tellFilter
@review: "review", 0
@finish

include tool.praat
include steps.praat
include showing.praat
