# Praat runs this at every start. It must not write files or start programs, or Praat 7 would ask for trust each time.

@addButtons: "Sound"
@addButtons: "LongSound"

Add menu command: "TextGridEditor", "Tier", "Annotate AP tones", "", 0, "annotate.praat"
Add menu command: "TextGridEditor", "Tier", "Annotate selected APs", "", 0, "annotate_selection.praat"
Add menu command: "TextGridEditor", "Tier", "Annotate with options...", "", 0, "annotate_options.praat"
Add menu command: "TextGridEditor", "Tier", "Review AP tones", "", 0, "review.praat"
Add menu command: "TextGridEditor", "Tier", "Draw visible AP tones...", "", 0, "draw_visible.praat"
Add menu command: "TextGridEditor", "Tier", "Annotate with default options", "", 0, "annotate_defaults.praat"
Add menu command: "TextGridEditor", "Tier", "Review some APs...", "", 0, "review_options.praat"

Add menu command: "Objects", "New", "AP tones", "", 0, ""
Add menu command: "Objects", "New", "Check a folder...", "", 1, "check.praat"
Add menu command: "Objects", "New", "Annotate a folder...", "", 1, "annotate_folder.praat"
Add menu command: "Objects", "New", "Label a blind sample of a folder...", "", 1, "blind_folder.praat"
Add menu command: "Objects", "New", "Score the blind sample of a folder...", "", 1, "score.praat"
Add menu command: "Objects", "New", "Review a folder...", "", 1, "review_folder.praat"
Add menu command: "Objects", "New", "Export the tables of a folder...", "", 1, "export.praat"
Add menu command: "Objects", "New", "Open the report of a folder...", "", 1, "report.praat"
Add menu command: "Objects", "New", "Adapt or train a model...", "", 1, "train.praat"

procedure addButtons: .type$
    Add action command: .type$, 1, "", 0, "", 0, "Annotate AP tones from text...", "", 0, "annotate_text.praat"
    Add action command: .type$, 1, "TextGrid", 1, "", 0, "Annotate AP tones", "", 0, "annotate.praat"
    Add action command: .type$, 1, "TextGrid", 1, "", 0, "Annotate with options...", "", 0, "annotate_options.praat"
    Add action command: .type$, 1, "TextGrid", 1, "", 0, "Review AP tones", "", 0, "review.praat"
    Add action command: .type$, 1, "TextGrid", 1, "", 0, "Review some APs...", "", 0, "review_options.praat"
    Add action command: .type$, 1, "TextGrid", 1, "", 0, "Label a blind sample...", "", 0, "blind.praat"
    Add action command: .type$, 1, "TextGrid", 1, "", 0, "Draw AP tones...", "", 0, "draw.praat"
    Add action command: .type$, 1, "TextGrid", 1, "", 0, "Annotate with default options", "", 0, "annotate_defaults.praat"
endproc
