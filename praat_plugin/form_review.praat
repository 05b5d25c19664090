    optionmenu Order: 1
        option most doubtful first
        option file by file
    comment Only the APs that fit all that you fill in below
    sentence Speaker
    sentence Text
    sentence Pattern_or_boundary_tone
    sentence Flag
    optionmenu Position: 1
        option anywhere
        option inside an IP
        option at the end of an IP
