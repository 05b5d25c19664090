@start
@takeRecording
@review: "review", 0
@finish

include tool.praat
include steps.praat
include showing.praat
