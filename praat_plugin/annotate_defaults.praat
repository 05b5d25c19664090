@start
@takeRecording
@tell: "reset", "1"
@tell: "quiet", string$ (editorInfo$ <> "")
@ask: "annotate"
@finish

include tool.praat
