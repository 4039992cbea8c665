# C5.0's rules, with its default settings: Rscript c50.R TRAIN TEST [RULES]
# Prints the number of rules, the number of conditions, and then each test row's verdict.
# The rules themselves are written to RULES.
library(C50)

paths <- commandArgs(trailingOnly = TRUE)
read <- function(path) {
  data.table::fread(path, na.strings = c("", "NaN"), integer64 = "double", data.table = FALSE)
}
train <- read(paths[1])
rows <- rbind(train, read(paths[2]))
in_train <- seq_len(nrow(rows)) <= nrow(train)

# C5.0's own file format has no infinity, and cannot hold every name or category.
usable <- function(column) {
  if (is.character(column)) {
    return(factor(column, labels = paste0("c", seq_along(levels(factor(column))))))
  }
  if (is.double(column)) pmax(pmin(column, 1e30), -1e30) else column
}
features <- data.frame(lapply(rows[names(rows) != "label"], usable))
names(features) <- paste0("x", seq_along(features))

model <- C5.0(features[in_train, ], usable(train$label), rules = TRUE)
sizes <- regmatches(model$rules, gregexpr('(?<=conds=")[0-9]+', model$rules, perl = TRUE))[[1]]
if (length(paths) > 2) writeLines(model$rules, paths[3])
verdicts <- levels(factor(train$label))[predict(model, features[!in_train, ])]
writeLines(c(length(sizes), sum(as.integer(sizes)), verdicts))
