    optionmenu Unit: 1
        option Hertz
        option semitones re 100 Hz
    real Lowest_pitch 0
    real Highest_pitch 0
    comment With both 0, the range fits the pitch
    boolean Spectrogram 0
    boolean Romanise 0
    sentence Tier_(empty_=_syllables)
