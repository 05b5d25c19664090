form Annotate AP tones from text
    comment What is said in the sound, in Hangul
    text Transcript
endform

if replace_regex$ (transcript$, "\s", "", 0) = ""
    exitScript: "Type or paste what is said in the sound.", newline$
endif
sound = selected ()
To TextGrid: "sentence", ""
Set interval text: 1, 1, transcript$
plusObject: sound

@start
@takeRecording
@ask: "annotate"
@finish

include tool.praat
