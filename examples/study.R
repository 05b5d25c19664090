# How much higher does a question end than a statement?  Rscript examples/study.R FOLDER_OF_TABLES
library(nlme)
folder <- commandArgs(trailingOnly = TRUE)[1]
read_table <- function(name) {
  lines <- sub("^\ufeff", "", readLines(file.path(folder, name), encoding = "UTF-8"))
  read.csv(text = lines, na.strings = "", colClasses = c(file = "character", speaker = "character"))
}

aps <- read_table("aps.csv")
last <- aps[!duplicated(aps$file, fromLast = TRUE), c("file", "ap_id", "boundary_tone", "condition")]
print(table(last$condition, last$boundary_tone))

# The height of each sentence's last tone, in semitones from the speaker's median.
tones <- merge(last[c("file", "ap_id")], read_table("tones.csv"))
ends <- subset(tones, grepl("%", tone) & !is.na(st))
ends$condition <- relevel(factor(ends$condition), "statement")
print(summary(lme(st ~ condition, random = ~ 1 | speaker, data = ends))$tTable)

contours <- merge(last[c("file", "ap_id")], read_table("contours.csv"))
means <- tapply(contours$st, contours[c("share", "condition")], mean, na.rm = TRUE)
pdf(file.path(folder, "contours.pdf"), width = 5, height = 4)
matplot(as.numeric(rownames(means)), means, type = "l", col = 1, lwd = 2, las = 1,
        xlab = "Share of the last AP", ylab = "F0 (semitones from the speaker's median)")
legend("topleft", colnames(means), lty = 1:2, lwd = 2, bty = "n")
invisible(dev.off())
