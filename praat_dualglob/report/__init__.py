"""One self-contained page about an annotated corpus. `writing.write_report` makes it."""

CLIPS = 200  # APs whose sound a page holds, unless another number is asked for
