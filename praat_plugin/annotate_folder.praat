form Annotate a folder
    comment With subfolders. Praat waits until all is done
    folder Folder
    boolean Sounds_are_in_another_folder 0
    optionmenu Add_the_tiers_to: 1
        option these TextGrids (with backups)
        option copies in a new folder
        option these TextGrids, and forget the recorded settings
        option copies, and forget the recorded settings
    boolean Write_a_table 1
    optionmenu Speakers: 1
        option not given
        option one for each subfolder
    comment Fields that you leave as they are take the settings of the last run, if any
    comment Tiers, by name or number (empty = find it by its usual name)
    sentence AP_tier
    sentence Syllable_tier
    sentence Word_tier
    sentence Phone_tier
    optionmenu Pitch_tracker: 1
        option pyin
        option praat
    boolean Use_text 1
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
