form Adapt or train a model
include form_folder.praat
    boolean Sounds_are_in_another_folder 0
    optionmenu Speakers: 1
        option not given
        option one for each subfolder
    comment Your own tier of patterns, or dg-pattern for the APs that you have reviewed
    sentence Label_tier dg-pattern
    sentence AP_tier
    sentence Syllable_tier
    sentence Word_tier
    optionmenu Method: 1
        option adapt a model
        option train from nothing
    natural Epochs_(from_nothing) 50
    infile Model_to_adapt_(if_your_own)
    sentence Save_in_the_folder_as my-model.safetensors
endform

@start
@tellCorpus
@tellTiers
@tell: "label_tier", label_tier$
@tell: "adapt", string$ (method = 1)
@tell: "epochs", string$ (epochs)
@tell: "start", model_to_adapt$
@tell: "out", save_in_the_folder_as$
@ask: "train"
@finish

include tool.praat
