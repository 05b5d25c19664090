form Open the report of a folder
    comment Saves ap-tones.html in the annotated folder, and opens it in your browser
include form_folder.praat
    boolean Include_sound_clips 1
include form_study.praat
endform

@start
@tell: "folder", folder$
@tell: "sound", string$ (include_sound_clips)
@tellStudy
@ask: "report"
@finish

include tool.praat
