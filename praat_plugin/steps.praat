# A sitting of review. A click on a pattern or an ending only adds a line to the journal. The tool runs before and after
# the sitting, and for whatever needs new labels at once.

procedure review: .action$, .blind
    action$ = .action$
    blind = .blind
    isFolder = grid = 0
    steps = 0
    step = 0
    note$ = ""
    @ask: action$
    @keepReply
    if steps
        shown = 0
        untouched = 0
        shownFile$ = ""
        usersView$ = ""
        fitted$ = ""
        step = 1
        stride = 1
        while step >= 1 and step <= steps
            id = queue [step]
            @show
            if isShown
                @question
            else
                stride = if step = 1 then 1 else stride fi
                step += stride
            endif
        endwhile
        @closeCopy
        @tell: "ending", "1"
        @tell: "base", base$
        @ask: action$
    endif
endproc

# In variables, since the user could remove the Table from the list during a pause.
procedure keepReply
    .place = step
    for .row to object [reply].nrow
        .kind$ = object$ [reply, .row, "kind"]
        .text$ = object$ [reply, .row, "text"]
        if .kind$ = "journal"
            journal$ = .text$
            base$ = object$ [reply, .row, "base"]
        elsif .kind$ = "all patterns"
            allPatterns$ = .text$
        elsif .kind$ = "all endings"
            allEndings$ = .text$
        elsif .kind$ = "note"
            note$ = .text$
        elsif .kind$ = "copy"
            .file$ = object$ [reply, .row, "file"]
            copy$ [.file$] = .text$
            copyBase$ [.file$] = object$ [reply, .row, "base"]
            if isFolder and step = 0
                sound$ [.file$] = object$ [reply, .row, "sound"]
                isLong [.file$] = number (object$ [reply, .row, "long"])
                soundShift [.file$] = number (object$ [reply, .row, "at"])
            endif
        elsif .kind$ = "step"
            .name$ = object$ [reply, .row, "key"] + object$ [reply, .row, "start"] + " " + object$ [reply, .row, "end"]
            .id = 0
            .isNew = 1
            if step
                .isNew = number (object$ [reply, .row, "is_new"])
                for .i to steps
                    if name$ [.i] = .name$
                        .id = .i
                    endif
                endfor
            endif
            if .isNew
                # It goes next in the queue. An earlier step for the same span is passed over from now on.
                if .id
                    name$ [.id] = ""
                endif
                steps += 1
                .id = steps
                .place += 1
                for .i to steps - .place
                    queue [steps + 1 - .i] = queue [steps - .i]
                endfor
                queue [.place] = .id
            endif
            if .id
                name$ [.id] = .name$
                @keepStep: .id, .row
            endif
        endif
    endfor
    @dropReply
endproc

procedure keepStep: .id, .row
    text$ [.id] = object$ [reply, .row, "text"]
    key$ [.id] = object$ [reply, .row, "key"]
    file$ [.id] = object$ [reply, .row, "file"]
    startTime [.id] = number (object$ [reply, .row, "start"])
    endTime [.id] = number (object$ [reply, .row, "end"])
    chosen$ [.id] = ""
    if not blind
        label$ [.id] = object$ [reply, .row, "label"]
        labelTier$ [.id] = object$ [reply, .row, "label_tier"]
        patterns$ [.id] = object$ [reply, .row, "patterns"]
        endings$ [.id] = object$ [reply, .row, "endings"]
        endingAt [.id] = number (object$ [reply, .row, "ending_at"])
        phrasings$ [.id] = object$ [reply, .row, "phrasings"]
        changes$ [.id] = object$ [reply, .row, "changes"]
        flags$ [.id] = object$ [reply, .row, "flags"]
    endif
endproc

# The AP as it stands in the TextGrid on show, which the user may have edited.
procedure lookUp
    .start = startTime [id]
    .end = endTime [id]
    .label$ = if blind then "" else label$ [id] fi
    selectObject ()
    nocheck selectObject: shown
    .tiers = 0
    if numberOfSelected () and not blind
        .tiers = Get number of tiers
    endif
    for .tier to .tiers
        .name$ = Get tier name: .tier
        if .name$ = labelTier$ [id]
            .interval = Get interval at time: .tier, (.start + .end) / 2
            .start = Get start time of interval: .tier, .interval
            .end = Get end time of interval: .tier, .interval
            .label$ = Get label of interval: .tier, .interval
        endif
    endfor
    .label$ = replace_regex$ (.label$, "[^A-Za-z?]", "", 0)
endproc

procedure question
    beginPause: if blind then "Label a blind sample" else "Review AP tones" fi
        comment: "AP " + string$ (step) + " of " + string$ (steps) + ":   " + text$ [id] + "      " + file$ [id]
        @comments: note$
        if chosen$ [id] <> ""
            comment: "You chose " + chosen$ [id] + ". OK replaces that with what is marked below"
        endif
        if blind
            comment: "Tab in the TextGrid window plays it again"
            optionMenu: "Pattern", 1
                @options: "(choose)" + newline$ + allPatterns$
            choice: "Ending", 1
                @options: allEndings$
            choice: "Phrasing", 1
                option: "is one AP"
                option: "is not exactly one AP"
        else
            if flags$ [id] <> ""
                comment: flags$ [id]
            endif
            choice: "Pattern", 1
                @options: patterns$ [id] + "another..." + newline$
            choice: "Ending", endingAt [id]
                @options: endings$ [id] + "another..." + newline$
            choice: "Phrasing", 1
                @options: phrasings$ [id]
        endif
    # Closing the window counts as Stop.
    .clicked = endPause: "Stop", "Back", "Skip", "OK", 4, 1
    note$ = ""
    change$ = ""
    mustRevise = 0
    stays = 0
    if .clicked = 4 and blind
        @decideBlind
    elsif .clicked = 4
        @decide
    endif
    @noticeEdits
    if isEdited or mustRevise
        @revise
    endif
    stride = if .clicked = 2 then -1 else 1 fi
    if .clicked = 1
        step = 0
    elsif not stays and note$ = ""
        step = max (step + stride, 1)
    endif
endproc

procedure options: .lines$
    while .lines$ <> ""
        option: extractLine$ (.lines$, "")
        .lines$ = right$ (.lines$, length (.lines$) - index (.lines$, newline$))
    endwhile
endproc

procedure comments: .lines$
    while .lines$ <> ""
        comment: extractLine$ (.lines$, "")
        .lines$ = right$ (.lines$, length (.lines$) - index (.lines$, newline$))
    endwhile
endproc

procedure decideBlind
    @lookUp
    if phrasing = 2
        @record: "edges"
    elsif pattern > 1
        @record: pattern$ + " " + extractWord$ (ending$, "")
    else
        note$ = "Not saved: choose a pattern" + newline$
    endif
endproc

procedure decide
    if phrasing > 1
        change$ = changes$ [id]
        for .i to phrasing - 1
            change$ = right$ (change$, length (change$) - index (change$, newline$))
        endfor
        change$ = extractLine$ (change$, "")
        mustRevise = 1
        stays = 1
        if change$ = "pitch"
            @correctPitch
        endif
    else
        .isOtherPattern = pattern > 1
        .isOtherEnding = ending <> endingAt [id]
        .pattern$ = extractWord$ (pattern$, "")
        .ending$ = extractWord$ (ending$, "")
        if .pattern$ = "another..." or .ending$ = "another..."
            beginPause: "Choose another"
                if .pattern$ = "another..."
                    optionMenu: "Pattern", 1
                        @options: allPatterns$
                endif
                if .ending$ = "another..."
                    optionMenu: "Ending", 7
                        @options: allEndings$
                endif
            .clicked = endPause: "Cancel", "OK", 2, 1
            stays = .clicked = 1
            .pattern$ = extractWord$ (pattern$, "")
            .ending$ = extractWord$ (ending$, "")
        endif
        if not stays
            @lookUp
            .pattern$ = if .isOtherPattern then .pattern$ else lookUp.label$ fi
            @record: .pattern$ + if .isOtherEnding then " " + .ending$ else "" fi
            # The tool makes one follow the other, and the user sees the result before going on.
            .isClash = endsWith (.ending$, "%") and endsWith (.pattern$, "H") <> (index (.ending$, "H") > 0)
            mustRevise = .isClash and (.isOtherPattern or .isOtherEnding)
        endif
    endif
endproc

procedure record: .choice$
    chosen$ [id] = .choice$
    # The line break comes first, so that a line which a crash cut short spoils no other.
    appendFile: journal$, newline$, key$ [id], tab$, lookUp.start, tab$, lookUp.end, tab$, lookUp.label$, tab$, .choice$, tab$, "."
endproc

procedure noticeEdits
    isEdited = 0
    @inList: shown, untouched
    if blind
    elsif inList.both
        isEdited = not objectsAreIdentical (shown, untouched)
    else
        nocheck selectObject: shown
        isEdited = numberOfSelected ()
    endif
endproc

# Asks the tool about the AP on show. A folder's copy is changed just as an open TextGrid is.
procedure askAboutStep: .field$, .value$
    .request$ = request$
    @giveViewBack
    @tell: "key", key$ [id]
    @tell: "start", string$ (startTime [id])
    @tell: "end", string$ (endTime [id])
    @tell: .field$, .value$
    @tell: "edited", string$ (isEdited)
    if isFolder
        @tell: "base", copyBase$ [shownFile$]
        @tell: "sound", sound$ [shownFile$]
        grid = shown
        sound = 0
    else
        @tell: "base", base$
    endif
    @ask: action$
    grid = if isFolder then 0 else grid fi
    request$ = .request$
endproc

procedure revise
    @dropUntouched
    @askAboutStep: "change", change$
    @keepReply
    nocheck removeObject: pitchBefore, pitchAfter
    pitchBefore = 0
    pitchAfter = 0
endproc

procedure correctPitch
    isEdited = 0
    @askAboutStep: "show_pitch", "1"
    .low = number (object$ [reply, 1, "low"])
    .high = number (object$ [reply, 1, "high"])
    @readText: object$ [reply, 1, "text"], "pitch_as_tracked"
    @dropReply
    pitchBefore = selected ()
    pitchAfter = Copy: "pitch_of_the_model"
    selectObject ()
    nocheck selectObject: shownSound
    if numberOfSelected ("Sound")
        plusObject: pitchAfter
    else
        selectObject: pitchAfter
    endif
    View & Edit
    editor: pitchAfter
        nocheck Set frequency range: .low, .high
        Zoom: startTime [id] - 0.6, endTime [id] + 0.6
    endeditor
    beginPause: "Correct the pitch"
        comment: "This is the pitch that the model used. Drag, add or remove points."
        comment: "OK keeps your changes in the tier dg-pitch, and labels again."
    .clicked = endPause: "Cancel", "OK", 2, 1
    @inList: pitchBefore, pitchAfter
    mustRevise = inList.both and .clicked = 2
    if not mustRevise
        nocheck removeObject: pitchBefore
        nocheck removeObject: pitchAfter
        pitchBefore = 0
        pitchAfter = 0
        change$ = ""
    endif
endproc
