form Check a folder
    comment Lists every problem that annotating would meet, and writes nothing
include form_folder.praat
endform

@start
@tell: "folder", folder$
@ask: "check"
@finish

include tool.praat
