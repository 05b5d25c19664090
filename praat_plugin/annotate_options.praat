form Annotate AP tones
    comment Tiers, by name or number (empty = find it by its usual name)
    sentence AP_tier
    sentence Syllable_tier
    sentence Word_tier
    sentence Phone_tier
    optionmenu Pitch_tracker: 1
        option pyin
        option praat
        option file
    comment Untick for learners and other dialects, so that pitch alone decides
    boolean First_consonant_counts 1
    comment Empty for the usual model; or type simulated, or choose your own
    infile Model_file
endform

@start
@takeRecording
@tell: "quiet", string$ (editorInfo$ <> "")
@tellOptions
@ask: "annotate"
@finish

include tool.praat
