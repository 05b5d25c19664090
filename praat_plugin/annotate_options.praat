form Annotate AP tones
    comment Tiers, by name or number (empty = find it by its usual name)
    sentence AP_tier
    sentence Syllable_tier
    sentence Word_tier
    sentence Phone_tier
    optionmenu Pitch_tracker: 1
        option pyin
        option praat
    comment Untick for learners and other dialects, to ignore the first consonant
    boolean Use_text 1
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
