# The TextGrid window during a review.

# Zooms to the step's AP and plays it, in a window that is opened again if the user has closed it.
procedure show
    isShown = name$ [id] <> ""
    if not isFolder
        @inList: grid, sound
        if not inList.both
            @closeCopy
            @fail: "The Sound or the TextGrid has left the list. Your decisions are kept: open both and review again."
        endif
    endif
    if shown
        @inList: shown, shownSound
        if not inList.both
            @closeCopy
        endif
    endif
    if not isFolder and not blind
        shown = grid
        shownSound = sound
    elsif isShown and (shown = 0 or shownFile$ <> file$ [id])
        @closeCopy
        @openCopy
    endif
    if isShown
        # An AP that has been split, joined or moved has new steps.
        @lookUp
        isShown = abs (lookUp.start - startTime [id]) + abs (lookUp.end - endTime [id]) < 1e-6
    endif
    if isShown
        @inList: shown, untouched
        if not inList.both
            selectObject: shown
            untouched = Copy: "before_your_edits"
        endif
        # Once for each speaker and half minute, since a new range has Praat analyse and draw again.
        .place$ = key$ [id] + string$ (floor (startTime [id] / 30))
        .isFitted = usersView$ <> "" and .place$ = fitted$
        fitted$ = .place$
        if not .isFitted
            @speakersRange
        endif
        @openEditor
        editor: shown
            if not .isFitted
                @fitView
            endif
            Zoom: startTime [id] - 0.6, endTime [id] + 0.6
            Select: startTime [id], endTime [id]
            nocheck Play: startTime [id], endTime [id]
        endeditor
    endif
endproc

procedure openEditor
    nocheck editor: shown
    .info$ = nocheck Editor info
    nocheck endeditor
    if .info$ = ""
        selectObject: shown, shownSound
        View & Edit
    endif
endproc

# From the quartiles of the speech around the AP, with room for a question's rise.
procedure speakersRange
    .from = startTime [id] - 3
    .to = endTime [id] + 3
    selectObject: shownSound
    if numberOfSelected ("Sound")
        .part = Extract part: .from, .to, "rectangular", 1, "no"
    else
        .part = Extract part: .from, .to, "no"
    endif
    .pitch = noprogress To Pitch: 0.05, 60, 700
    .low = Get quantile: 0, 0, 0.25, "Hertz"
    .high = Get quantile: 0, 0, 0.75, "Hertz"
    removeObject: .part, .pitch
    .low = if .low = undefined then 75 else 10 * floor (0.07 * .low) fi
    .high = if .high = undefined then 500 else 10 * ceiling (0.19 * .high) fi
endproc

procedure fitView
    if usersView$ = ""
        usersView$ = Editor info
    endif
    @setPitchRange: speakersRange.low, speakersRange.high
endproc

# Praat keeps these settings for all its windows, so they are put back through one.
procedure giveViewBack
    @inList: shown, shownSound
    if usersView$ <> "" and inList.both
        @openEditor
        editor: shown
            @setPitchRange: 0, 0
        endeditor
        usersView$ = ""
    endif
endproc

# With 0, the user's own. From Praat 6.4 each method has its own settings, with a range for the view alone.
procedure setPitchRange: .low, .high
    .method$ = extractLine$ (usersView$, "Pitch method: ")
    .own$ = "Pitch (" + .method$ + ") "
    if index (usersView$, .own$)
        .floor = extractNumber (usersView$, .own$ + "floor: ")
        .top = extractNumber (usersView$, .own$ + if index (usersView$, .own$ + "top: ") then "top: " else "ceiling: " fi)
        .low = if .low then .low else extractNumber (usersView$, .own$ + "view from: ") fi
        .unit$ = extractLine$ (usersView$, .own$ + "unit: ")
        .high = if .high then .high else extractNumber (usersView$, .own$ + "view to: ") fi
        .drawing$ = extractLine$ (usersView$, .own$ + "drawing method: ")
        .candidates = extractNumber (usersView$, .own$ + "max. number of candidates: ")
        .accurate = extractNumber (usersView$, .own$ + "very accurate: ")
        .silence = extractNumber (usersView$, .own$ + "silence threshold: ")
        .voicing = extractNumber (usersView$, .own$ + "voicing threshold: ")
        .octave = extractNumber (usersView$, .own$ + "octave cost: ")
        .jump = extractNumber (usersView$, .own$ + "octave jump cost: ")
        .switch = extractNumber (usersView$, .own$ + "voiced/unvoiced cost: ")
        .command$ = "Pitch settings (" + .method$ + ")..."
        if startsWith (.unit$, "Hertz") and startsWith (.method$, "filtered")
            nocheck do (.command$, .floor, .top, .unit$, .low, .high, .drawing$, .candidates, .accurate,
            ... extractNumber (usersView$, .own$ + "attenuation at top: "), .silence, .voicing, .octave, .jump, .switch)
        elsif startsWith (.unit$, "Hertz")
            nocheck do (.command$, .floor, .top, .unit$, .low, .high, .drawing$, .candidates, .accurate,
            ... .silence, .voicing, .octave, .jump, .switch)
        endif
    else
        .low = if .low then .low else extractNumber (usersView$, "Pitch floor: ") fi
        .high = if .high then .high else extractNumber (usersView$, "Pitch ceiling: ") fi
        nocheck Pitch settings: .low, .high, extractLine$ (usersView$, "Pitch unit: "), .method$,
        ... extractLine$ (usersView$, "Pitch drawing method: ")
    endif
endproc

procedure inList: .one, .other
    selectObject ()
    nocheck selectObject: .one, .other
    .both = numberOfSelected () = 2
endproc

procedure openCopy
    shownFile$ = file$ [id]
    if isFolder
        selectObject ()
        if isLong [shownFile$]
            nocheck Open long sound file: sound$ [shownFile$]
        else
            nocheck Read from file: sound$ [shownFile$]
        endif
        isShown = numberOfSelected ("Sound") + numberOfSelected ("LongSound")
        if isShown
            shownSound = selected ()
            if soundShift [shownFile$] <> 0
                Shift times by: soundShift [shownFile$]
            endif
        else
            appendInfoLine: shownFile$, ": skipped, since Praat cannot open its sound."
        endif
    else
        shownSound = sound
    endif
    if isShown
        @readText: copy$ [shownFile$], if blind then "blind_copy" else "review_copy" fi
        shown = selected ()
    endif
endproc

procedure readText: .text$, .name$
    .path$ = home$ + "/job-" + string$ (randomInteger (1, 1e9)) + ".copy"
    writeFile: .path$, .text$
    Read from file: .path$
    deleteFile: .path$
    Rename: .name$
endproc

procedure dropUntouched
    nocheck removeObject: untouched
    untouched = 0
endproc

# A blind copy lacks tiers, so edits to it cannot go to the file. It then stays in the list.
procedure closeCopy
    if shown
        @giveViewBack
    endif
    if shown and shown <> grid
        @inList: shown, untouched
        .isEdited = 0
        if blind and inList.both
            .isEdited = not objectsAreIdentical (shown, untouched)
        endif
        if .isEdited
            nocheck editor: shown
            nocheck Close
            nocheck endeditor
            selectObject: shown
            Rename: "edited_copy_" + shownFile$
            appendInfoLine: "A blind sample saves only your choices. The copy that you edited stays in the list as ", selected$ (), "."
        else
            nocheck removeObject: shown
        endif
        if isFolder
            nocheck removeObject: shownSound
        endif
    endif
    @dropUntouched
    shown = 0
endproc
