form Export the tables of a folder
    comment Writes into a folder beside it, whose name ends in -export
include form_folder.praat
include form_study.praat
    boolean Write_KToBI_TextGrids 0
endform

@start
@tell: "folder", folder$
@tellStudy
@tell: "ktobi", string$ (write_KToBI_TextGrids)
@ask: "export"
@finish

include tool.praat
