# Draws the tool's lines and words in the Picture window's selection, and puts the pen back as it was.

procedure draw: .from, .to
    @tell: "from", string$ (.from)
    @tell: "to", string$ (.to)
    @tell: "speaker", speaker$
    @tell: "unit", string$ (unit)
    @tell: "lowest_pitch", string$ (lowest_pitch)
    @tell: "highest_pitch", string$ (highest_pitch)
    @tell: "spectrogram", string$ (spectrogram)
    @tell: "romanise", string$ (romanise)
    @tell: "tier", tier$
    @ask: "draw"
    if erase_first
        Erase all
    endif
    .pen$ = Picture info
    .font$ = extractLine$ (.pen$, newline$ + "Font: ")
    .fontSize = extractNumber (.pen$, "Font size: ")
    .size# = zero# (3) + .fontSize
    for .row to object [reply].nrow
        @cells: .row
        if kind$ = "axes"
            .title$ = text$
            if spectrogram
                @paintSpectrogram: number (object$ [reply, .row, "at"])
            endif
            Axes: x, x2, y, y2
            .left = x
        elsif kind$ = "word"
            .width = Text width (world coordinates): text$
            .n = number (object$ [reply, .row, "row"])
            .fitting = 0.95 * .fontSize * number (object$ [reply, .row, "room"]) / max (.width, 1e-9)
            .size# [.n] = min (.size# [.n], max (0.7 * .fontSize, .fitting))
        endif
    endfor
    Black
    for .row to object [reply].nrow
        @cells: .row
        if kind$ = "curve" or kind$ = "rule" or kind$ = "guide"
            Line width: if kind$ = "curve" then 3 else 1 fi
            if kind$ = "guide"
                Dotted line
            else
                Solid line
            endif
            Draw line: x, y, x2, y2
        elsif kind$ = "dot"
            Paint circle (mm): "black", x, y, 1.6
        elsif kind$ = "word"
            .n = number (object$ [reply, .row, "row"])
            Text special: x, "centre", y, "half", .font$, round (.size# [.n]), "0", text$
        elsif kind$ = "left"
            One mark left: y, "no", "yes", "no", text$
        elsif kind$ = "bottom"
            One mark bottom: x, "no", "yes", "no", text$
        endif
    endfor
    Solid line
    Line width: 1
    Draw inner box
    .margin = Horizontal mm to world coordinates: 0.85 * .fontSize
    Text special: .left - .margin, "centre", 0.5, "bottom", .font$, .fontSize, "90", .title$
    Text bottom: "yes", "Time (s)"
    Line width: extractNumber (.pen$, "Line width: ")
    Colour: {extractNumber (.pen$, "Red: "), extractNumber (.pen$, "Green: "), extractNumber (.pen$, "Blue: ")}
    .lineType$ = extractLine$ (.pen$, "Line type: ")
    if .lineType$ = "Dotted"
        Dotted line
    elsif .lineType$ = "Dashed"
        Dashed line
    elsif .lineType$ = "Dashed-dotted"
        Dashed-dotted line
    endif
endproc

# From 0 to 5 kHz behind the pitch, pale enough for the curve to stand out. The sound's times are `.shift` too early.
procedure paintSpectrogram: .shift
    if soundFile$ = ""
        selectObject: sound
        .part = Extract part: x - .shift - 0.02, x2 - .shift + 0.02, "rectangular", 1, "yes"
    else
        .long = Open long sound file: soundFile$
        .part = Extract part: x - .shift - 0.02, x2 - .shift + 0.02, "yes"
        removeObject: .long
    endif
    .spectrogram = noprogress To Spectrogram: 0.005, 5000, 0.002, 20, "Gaussian"
    .matrix = To Matrix
    Formula: "10 * log10 (self * (1 + (row * 0.06) ^ 2) + 1e-30)"
    .loudest = Get maximum
    Paint image: x - .shift, x2 - .shift, 5000 * y, 5000, .loudest - 50, .loudest + 35
    removeObject: .part, .spectrogram, .matrix
endproc

procedure cells: .row
    kind$ = object$ [reply, .row, "kind"]
    text$ = object$ [reply, .row, "text"]
    x = number (object$ [reply, .row, "x"])
    y = number (object$ [reply, .row, "y"])
    x2 = number (object$ [reply, .row, "x2"])
    y2 = number (object$ [reply, .row, "y2"])
endproc
