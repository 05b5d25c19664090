@start
@takeRecording
# In an editor the new tiers speak for themselves.
@tell: "quiet", string$ (editorInfo$ <> "")
@ask: "annotate"
@finish

include tool.praat
