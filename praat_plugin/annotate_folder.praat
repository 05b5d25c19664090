form Annotate a folder
include form_folder.praat
    boolean Sounds_are_in_another_folder 0
    optionmenu Add_the_tiers_to: 1
        option these TextGrids (with backups)
        option copies in a new folder
        option these; forget settings
        option copies; forget settings
    boolean Write_a_table 1
    optionmenu Speakers: 1
        option not given
        option one for each subfolder
    comment Tiers by name or number. An untouched field is as in the last run
    sentence AP_tier
    sentence Syllable_tier
    sentence Word_tier
    sentence Phone_tier
    optionmenu Pitch_tracker: 1
        option pyin
        option praat
        option file
    boolean First_consonant_counts 1
    infile Model_file_(if_your_own)
endform

@start
@tellCorpus
@tell: "copies", string$ (add_the_tiers_to mod 2 = 0)
@tell: "reset", string$ (add_the_tiers_to > 2)
@tell: "table", string$ (write_a_table)
@tellOptions
@ask: "annotate folder"
@finish

include tool.praat
