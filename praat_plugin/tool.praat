# Talking to the Python tool. A request is lines of "name<tab>value". The reply is a Table, one row for each
# thing to do, whose column "kind" says what. Files exist only while the tool runs.

procedure start
    if windows and praatVersion < 6317
        exitScript: "This Praat cannot start other programs on Windows. Install Praat 6.3.17 or later from praat.org.", newline$
    endif
    if praatVersion >= 7000
        askForTrust ()
    endif
    home$ = defaultDirectory$
    selection# = selected# ()
    grid = 0
    extracted = 0
    reply = 0
    isProbing = 0
    pitchBefore = 0
    pitchAfter = 0
    # A Hangul letter keeps Praat from choosing Latin-1 for the file.
    request$ = unicode$ (44032) + newline$
endproc

procedure tell: .name$, .value$
    request$ += .name$ + tab$ + replace$ (.value$, newline$, " ", 0) + newline$
endproc

# Sets grid, and sound or else soundFile$, from the editor that the script was started in or from the selection.
procedure takeRecording
    editorInfo$ = nocheck Editor info
    sound = 0
    if editorInfo$ <> ""
        grid = extractNumber (editorInfo$, "Editor name: ")
        selectionStart = extractNumber (editorInfo$, "Selection start: ")
        selectionEnd = extractNumber (editorInfo$, "Selection end: ")
        .info$ = nocheck LongSound info
        if .info$ = ""
            Select: extractNumber (editorInfo$, "Editor start: "), extractNumber (editorInfo$, "Editor end: ")
            nocheck Extract selected sound (preserve times)
            Select: selectionStart, selectionEnd
        endif
        endeditor
        if .info$ = ""
            if numberOfSelected () = 1 and numberOfSelected ("Sound") = 1
                extracted = selected ()
                for .i to size (selection#)
                    if selection# [.i] = extracted
                        extracted = 0
                    endif
                endfor
            endif
            if extracted = 0
                @fail: "This window has no sound. Select the Sound together with the TextGrid, and click View & Edit."
            endif
            sound = extracted
            Rename: "dualglob_working_copy"
        endif
    else
        grid = selected ("TextGrid")
        .info$ = ""
        if numberOfSelected ("LongSound")
            sound = selected ("LongSound")
            selectObject: sound
            .info$ = Info
        else
            sound = selected ("Sound")
        endif
    endif
    soundFile$ = extractLine$ (.info$, "File name: ")
    @tell: "sound_file", soundFile$
    selectObject: grid
    @tell: "name", selected$ ("TextGrid")
    .info$ = Info
    @tell: "grid_file", extractLine$ (.info$, "Associated file: ")
endproc

procedure run: .action$
    .python$ = "(not installed)"
    if fileReadable (home$ + "/python.txt")
        .python$ = readFile$ (home$ + "/python.txt")
    endif
    # A user's script may have fixed the random seed, so the number alone is not enough.
    repeat
        .stem$ = home$ + "/job-" + string$ (randomInteger (1, 1e9))
    until not fileReadable (.stem$ + ".request") and not fileReadable (.stem$ + ".reply")
    .more$ = ""
    if grid
        @handOver: .stem$
        .more$ = handOver.fields$
    endif
    @dropReply
    writeFile: .stem$ + ".request", request$, .more$, "action", tab$, .action$, newline$
    # Praat 6.3 ignores a failure here and later versions stop at it, so only the reply counts.
    nocheck runSubprocess: .python$, "-P", "-m", "praat_dualglob.plugin", .stem$
    @watch: .stem$
    if fileReadable (.stem$ + ".reply")
        reply = Read from file: .stem$ + ".reply"
    endif
    deleteFile: .stem$ + ".request"
    deleteFile: .stem$ + ".grid"
    deleteFile: .stem$ + ".opening"
    deleteFile: .stem$ + ".parts"
    deleteFile: .stem$ + ".pitch"
    deleteFile: .stem$ + ".progress"
    deleteFile: .stem$ + ".reply"
    if reply = 0
        @fail: "Python did not start, or did not finish: " + .python$ + newline$ +
        ... "In a terminal, run:  praat-dualglob plugin install"
    endif
endproc

# A long job goes on by itself. It rewrites its progress twice a second, and is taken for dead after a minute without.
procedure watch: .stem$
    .last$ = ""
    .turns = 0
    .silent = 0
    while fileReadable (.stem$ + ".progress") and not fileReadable (.stem$ + ".reply") and .silent < 1200
        sleep (0.05)
        .turns += 1
        .silent += 1
        .now$ = .last$
        .now$ = nocheck readFile$ (.stem$ + ".progress")
        if .now$ <> .last$ and .now$ <> ""
            .last$ = .now$
            .silent = 0
            if .turns > 60
                writeInfoLine: extractLine$ (.now$, "")
            endif
        endif
    endwhile
endproc

# Saves the grid, a Sound's opening, and the parts that `reply` asks for. The tool reports whatever is missing.
procedure handOver: .stem$
    .fields$ = ""
    if pitchAfter
        selectObject: pitchBefore, pitchAfter
        nocheck Save as binary file: .stem$ + ".pitch"
    endif
    selectObject ()
    nocheck selectObject: grid
    if numberOfSelected ()
        nocheck Save as binary file: .stem$ + ".grid"
        selectObject ()
        nocheck selectObject: sound
    endif
    if numberOfSelected ("Sound")
        .start = object [sound].xmin
        .end = object [sound].xmax
        .fields$ = "sound_start" + tab$ + string$ (.start) + newline$ + "sound_end" + tab$ + string$ (.end) + newline$
        .from = if object [grid].xmin < .end then max (object [grid].xmin, .start) else .start fi
        @saveParts: .stem$ + ".opening", {.from}, {min (.from + 30, .end)}
        if isProbing and .end - .start > 30
            @probe: .stem$ + ".parts"
            .fields$ += probe.fields$
        elsif reply
            .fields$ += "has_parts" + newline$
            .from# = zero# (object [reply].nrow)
            .to# = .from#
            for .row to object [reply].nrow
                .from# [.row] = number (object$ [reply, .row, "start"])
                .to# [.row] = number (object$ [reply, .row, "end"])
            endfor
            if object$ [reply, 1, "text"] = "raw"
                selectObject: sound
                nocheck Save as raw 32-bit little-endian file: .stem$ + ".parts"
                .fields$ += "raw_samples" + tab$ + string$ (object [sound].nx) + newline$
            else
                @saveParts: .stem$ + ".parts", .from#, .to#
            endif
        endif
    endif
endproc

# Every 499th sample and some sums, by which the tool can tell that a long Sound is still the same as its file.
procedure probe: .path$
    selectObject: sound
    .info$ = Info
    .fields$ = "sound_info" + tab$ + replace$ (.info$, newline$, tab$, 0) + newline$
    .probes = Create Sound from formula: "probes", object [sound].ny, 0, (object [sound].nx - 1) div 499 + 1, 1,
    ... "object [sound, row, 499 * (col - 1) + 1]"
    nocheck Save as binary file: .path$
    removeObject: .probes
endproc

procedure saveParts: .path$, .from#, .to#
    if .from# [1] = object [sound].xmin and .to# [1] = object [sound].xmax
        selectObject: sound
        nocheck Save as binary file: .path$
    else
        .parts# = zero# (size (.from#))
        for .i to size (.from#)
            selectObject: sound
            .parts# [.i] = Extract part: .from# [.i], .to# [.i], "rectangular", 1, "yes"
        endfor
        selectObject: .parts#
        nocheck Save as binary file: .path$
        removeObject: .parts#
    endif
endproc

# Runs the tool, changes the grid's tiers as it says, and leaves the rest of its reply in the Table `reply`.
procedure ask: .action$
    isProbing = .action$ = "annotate"
    @run: .action$
    if object$ [reply, 1, "kind"] = "probe"
        isProbing = 1
        @run: .action$
    endif
    if object$ [reply, 1, "kind"] = "part"
        isProbing = 0
        @run: .action$
    endif
    if object$ [reply, 1, "kind"] = "error"
        @fail: object$ [reply, 1, "text"]
    endif
    if grid
        selectObject: grid
    endif
    for .row to object [reply].nrow
        .kind$ = object$ [reply, .row, "kind"]
        .text$ = object$ [reply, .row, "text"]
        .tier = number (object$ [reply, .row, "tier"])
        .at = number (object$ [reply, .row, "at"])
        if .kind$ = "text"
            Set interval text: .tier, .at, .text$
        elsif .kind$ = "boundary"
            Insert boundary: .tier, .at
        elsif .kind$ = "point"
            Insert point: .tier, .at, .text$
        elsif .kind$ = "remove boundary"
            Remove left boundary: .tier, .at
        elsif .kind$ = "remove point"
            Remove point: .tier, .at
        elsif .kind$ = "interval tier"
            Insert interval tier: .tier, "new"
            Set tier name: .tier, .text$
        elsif .kind$ = "point tier"
            Insert point tier: .tier, "new"
            Set tier name: .tier, .text$
        elsif .kind$ = "remove tier"
            Remove tier: .tier
        elsif .kind$ = "info"
            appendInfoLine: .text$
        endif
    endfor
endproc

procedure dropReply
    if reply
        removeObject: reply
    endif
    reply = 0
endproc

procedure finish
    @dropReply
    if extracted
        nocheck removeObject: extracted
    endif
    selectObject ()
    for .i to size (selection#)
        nocheck plusObject: selection# [.i]
    endfor
endproc

procedure fail: .message$
    @finish
    exitScript: .message$, newline$
endproc

# The fields that the two forms for annotating share.
procedure tellOptions
    @tellTiers
    @tell: "phone_tier", phone_tier$
    @tell: "pitch", pitch_tracker$
    @tell: "use_text", string$ (first_consonant_counts)
    @tell: "model", model_file$
endproc

procedure tellStudy
    @tell: "name_fields", name_fields$
    @tell: "tiers_to_carry", tiers_to_carry$
    @tell: "table_of_speakers", table_of_speakers$
endproc

procedure tellFilter
    @tell: "order", string$ (order)
    @tell: "speaker", speaker$
    @tell: "text", text$
    @tell: "pattern_or_boundary_tone", pattern_or_boundary_tone$
    @tell: "flag", flag$
    @tell: "position", string$ (position)
endproc

procedure tellTiers
    @tell: "ap_tier", aP_tier$
    @tell: "syllable_tier", syllable_tier$
    @tell: "word_tier", word_tier$
endproc

# The fields that the forms for annotating a folder and for training share.
procedure tellCorpus
    @tell: "folder", folder$
    @tell: "by_folder", string$ (speakers = 2)
    if sounds_are_in_another_folder
        .audio$ = chooseFolder$: "Choose the folder that holds the sounds"
        if .audio$ = ""
            exitScript ()
        endif
        @tell: "audio", .audio$
    endif
endproc
