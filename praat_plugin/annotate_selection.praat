@start
@takeRecording
@tell: "quiet", "1"
@tell: "from", string$ (selectionStart)
@tell: "to", string$ (selectionEnd)
@ask: "annotate"
@finish

include tool.praat
