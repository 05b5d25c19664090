form Draw visible AP tones
    comment With several speakers, an empty field draws whoever says most
    sentence Speaker
    boolean Erase_first 1
include form_draw.praat
endform

@start
@takeRecording
@draw: extractNumber (editorInfo$, "Window start: "), extractNumber (editorInfo$, "Window end: ")
@finish

include tool.praat
include picture.praat
