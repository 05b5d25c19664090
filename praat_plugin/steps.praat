# A sitting of review. The tool runs before and after it; in between, each click only adds a line to the journal.

procedure review: .action$, .blind
    blind = .blind
    @ask: .action$
    @keepSteps
    if steps
        shown = 0
        shownFile$ = ""
        doubt$ = ""
        step = 1
        while step >= 1 and step <= steps
            @show
            if isShown
                @question
            else
                step += 1
            endif
        endwhile
        @closeCopy
        @tell: "ending", "1"
        @ask: .action$
    endif
endproc

# In variables, since the user could remove the Table from the list during a pause.
procedure keepSteps
    steps = 0
    patterns = 0
    for .row to object [reply].nrow
        .kind$ = object$ [reply, .row, "kind"]
        .text$ = object$ [reply, .row, "text"]
        if .kind$ = "journal"
            journal$ = .text$
        elsif .kind$ = "pattern"
            patterns += 1
            pattern$ [patterns] = .text$
        elsif .kind$ = "copy"
            .file$ = object$ [reply, .row, "file"]
            copy$ [.file$] = .text$
            if not grid
                sound$ [.file$] = object$ [reply, .row, "sound"]
                isLong [.file$] = number (object$ [reply, .row, "long"])
                soundShift [.file$] = number (object$ [reply, .row, "at"])
            endif
        elsif .kind$ = "step"
            steps += 1
            text$ [steps] = .text$
            key$ [steps] = object$ [reply, .row, "key"]
            file$ [steps] = object$ [reply, .row, "file"]
            startTime [steps] = number (object$ [reply, .row, "start"])
            endTime [steps] = number (object$ [reply, .row, "end"])
            chosen$ [steps] = ""
            if not blind
                label$ [steps] = object$ [reply, .row, "label"]
                second$ [steps] = object$ [reply, .row, "second"]
                answer$ [steps] = object$ [reply, .row, "answer"]
                labelTier$ [steps] = object$ [reply, .row, "label_tier"]
            endif
        endif
    endfor
    @dropReply
endproc

# Zooms to the step's AP and plays it, in a window that is opened again if the user has closed it.
procedure show
    isShown = 1
    if grid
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
    if grid and not blind
        shown = grid
        shownSound = sound
    elsif shown = 0 or shownFile$ <> file$ [step]
        @closeCopy
        @openCopy
    endif
    if isShown
        nocheck editor: shown
        .info$ = nocheck Editor info
        nocheck endeditor
        if .info$ = ""
            selectObject: shown, shownSound
            View & Edit
        endif
        editor: shown
            Zoom: startTime [step] - 0.6, endTime [step] + 0.6
            Select: startTime [step], endTime [step]
            nocheck Play: startTime [step], endTime [step]
        endeditor
    endif
endproc

procedure inList: .grid, .sound
    selectObject ()
    nocheck selectObject: .grid, .sound
    .both = numberOfSelected () = 2
endproc

procedure openCopy
    shownFile$ = file$ [step]
    if grid
        shownSound = sound
    else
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
    endif
    if isShown
        @readCopy
        shown = selected ()
    endif
endproc

procedure readCopy
    .path$ = home$ + "/job-" + string$ (randomInteger (1, 1e9)) + ".copy"
    writeFile: .path$, copy$ [shownFile$]
    Read from file: .path$
    deleteFile: .path$
    Rename: if blind then "blind_copy" else "review_copy" fi
endproc

# A copy that the user has edited by hand stays in the list, since only the buttons' decisions reach the file.
procedure closeCopy
    if shown and shown <> grid
        selectObject ()
        nocheck selectObject: shown
        if numberOfSelected ()
            @readCopy
            .untouched = selected ()
            if objectsAreIdentical (shown, .untouched)
                removeObject: shown
            else
                nocheck editor: shown
                nocheck Close
                nocheck endeditor
                selectObject: shown
                Rename: "edited_copy_" + shownFile$
                appendInfoLine: "You edited a copy by hand. Only the buttons' decisions are saved, so it stays in the list as ",
                ... selected$ (), "."
            endif
            removeObject: .untouched
        endif
        if not grid
            nocheck removeObject: shownSound
        endif
    endif
    shown = 0
endproc

# More than six buttons, or longer titles, would not fit in Praat's window.
procedure question
    .second$ = ""
    beginPause: if blind then "Label a blind sample" else "Review AP tones" fi
        comment: "AP " + string$ (step) + " of " + string$ (steps) + ":   " + text$ [step] + "      " + file$ [step]
        if blind
            comment: "Tab in the TextGrid window plays it again"
            comment: "Choose the pattern, and click Save"
        else
            .second$ = second$ [step]
            comment: answer$ [step]
            .help$ = "Click " + label$ [step] + " to accept, or choose a pattern and click Other"
            comment: if doubt$ = "" then .help$ else doubt$ fi
        endif
        comment: if chosen$ [step] = "" then "The tiers change when you stop" else "You chose " + chosen$ [step] fi
        optionMenu: "Pattern", 1
            option: "(choose)"
            for .i to patterns
                option: pattern$ [.i]
            endfor
            option: "?"
    # Closing the window counts as Stop.
    if blind
        .clicked = endPause: "Stop", "Back", "Skip", "Save", 4, 1
    elsif .second$ = ""
        .clicked = endPause: "Stop", "Back", "Skip", "Other", label$ [step], 5, 1
    else
        .clicked = endPause: "Stop", "Back", "Skip", "Other", .second$, label$ [step], 6, 1
    endif
    doubt$ = ""
    .button$ = ""
    if .clicked > 4
        .button$ = if .clicked = 5 and .second$ <> "" then .second$ else label$ [step] fi
    endif
    if .clicked = 1
        step = 0
    elsif .clicked = 2
        step = max (step - 1, 1)
    elsif .clicked = 3
        step += 1
    elsif .clicked = 4 and pattern > 1
        @record: pattern$
    elsif .clicked > 4 and pattern > 1 and pattern$ <> .button$
        doubt$ = "Not saved: the menu said " + pattern$ + " but you clicked " + .button$ + ". Choose again"
    elsif .clicked = 5
        @record: .second$
    elsif .clicked = 6
        @record: ""
    endif
endproc

# An empty choice accepts the label. The AP is read afresh, since the user may have edited it during the pause.
procedure record: .choice$
    .start = startTime [step]
    .end = endTime [step]
    .seen$ = ""
    if not blind
        .seen$ = label$ [step]
        selectObject ()
        nocheck selectObject: shown
        .tiers = 0
        if numberOfSelected ()
            .tiers = Get number of tiers
        endif
        for .tier to .tiers
            .name$ = Get tier name: .tier
            if .name$ = labelTier$ [step]
                .interval = Get interval at time: .tier, (.start + .end) / 2
                .start = Get start time of interval: .tier, .interval
                .end = Get end time of interval: .tier, .interval
                .seen$ = Get label of interval: .tier, .interval
            endif
        endfor
        .seen$ = replace_regex$ (.seen$, "[^A-Za-z?]", "", 0)
    endif
    chosen$ [step] = if .choice$ = "" then .seen$ else .choice$ fi
    # The line break comes first, so that a line which a crash cut short spoils no other.
    appendFile: journal$, newline$, key$ [step], tab$, .start, tab$, .end, tab$, .seen$, tab$, chosen$ [step], tab$, "."
    step += 1
endproc
