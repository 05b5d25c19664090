# Read the table that `annotate --table` wrote: Rscript examples/read_table.R demo-output/aps.csv
path <- commandArgs(trailingOnly = TRUE)[1]

# The file is UTF-8 with a byte-order mark, for Excel. Read this way, Hangul survives in every locale.
lines <- sub("^\ufeff", "", readLines(path, encoding = "UTF-8"))
# Named as text, or R would make 7 of the speaker 007, and FALSE of the sex F.
as_text <- c(file = "character", speaker = "character", text = "character", sex = "character")
aps <- read.csv(text = lines, na.strings = "", colClasses = as_text)

print(table(aps$speaker, aps$pattern))

# How far does pitch rise to the end of an AP inside an intonation phrase, in semitones?
medial <- subset(aps, ip_position == "medial")
print(aggregate(cbind(rise_st = final_st - initial_st) ~ pattern, medial, mean))
