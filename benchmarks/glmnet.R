# cv.glmnet on each split in a folder, as outside_peers.py does for adelie.
# Usage: Rscript glmnet.R FAMILY ALPHA FOLDER
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
family <- arguments[1]
alpha <- as.numeric(arguments[2])

read <- function(split, name, n_columns) {
  path <- file.path(split, name)
  if (file.exists(paste0(path, ".mtx"))) {
    return(as(Matrix::readMM(paste0(path, ".mtx")), "CsparseMatrix"))
  }
  matrix(readBin(path, "double", file.size(path) / 8), ncol = n_columns, byrow = TRUE)
}

search <- function(X, y, decades) {
  set.seed(0)
  if (family == "cox") y <- survival::Surv(rank(y[, 1], ties.method = "min"), y[, 2]) # no time is 0
  cv.glmnet(X, y, family = family, alpha = alpha, nfolds = 5, nlambda = 10 * decades,
            lambda.min.ratio = 10^-decades, standardize = FALSE, cox.ties = "efron")
}

warm_up <- if (family == "cox") cbind(1:60, 0:1) else rep(0:1, 30)
invisible(search(matrix(rnorm(300), 60), warm_up, 2))
for (split in list.dirs(arguments[3], recursive = FALSE)) {
  n_columns <- read(split, "width", 1)[1]
  X <- read(split, "X", n_columns)
  y <- drop(read(split, "y", NCOL(warm_up)))
  warned <- 0
  withCallingHandlers({
    start <- Sys.time()
    fit <- search(X, y, 2)
    seconds <- as.numeric(Sys.time() - start, units = "secs")
    for (decades in c(4, 6)) {
      if (fit$lambda.min > min(fit$lambda)) break
      glmnet.control(fdev = 0, devmax = 1)
      fit <- search(X, y, decades)
      glmnet.control(factory = TRUE)
    }
  }, warning = function(w) {
    warned <<- 1
    invokeRestart("muffleWarning")
  })
  scores <- predict(fit, read(split, "X_test", n_columns), s = "lambda.min", type = "response")
  writeBin(c(seconds, warned, as.vector(scores)), file.path(split, "result"))
}
