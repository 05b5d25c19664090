form Draw AP tones
    real From_time_(s) 0
    real To_time_(s) 0 (= all)
    comment With several speakers, an empty field draws whoever says most
    sentence Speaker
    boolean Erase_first 1
include form_draw.praat
endform

@start
@takeRecording
@draw: from_time, to_time
@finish

include tool.praat
include picture.praat
