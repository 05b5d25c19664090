form Review a folder
    comment Shows the APs that nobody has checked, least confident first
    folder Folder
endform

@start
@tell: "folder", folder$
@review: "review folder", 0
@finish

include tool.praat
include steps.praat
