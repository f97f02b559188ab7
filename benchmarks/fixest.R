# Times R's fixest on the columns that peers.py wrote to a folder: Rscript fixest.R FOLDER
suppressMessages(library(fixest))
setwd(commandArgs(TRUE)[1])
job <- jsonlite::read_json("job.json", simplifyVector = TRUE)
read <- function(name) readBin(name, "double", file.size(name) / 8)
d <- as.data.frame(sapply(job$columns, read, simplify = FALSE))
for (name in job$categories) d[[name]] <- factor(as.integer(d[[name]]))
setFixest_nthreads(job$threads)
setFixest_notes(FALSE)
formula <- as.formula(job$formula)
vcov <- if (startsWith(job$vcov, "~")) as.formula(job$vcov) else job$vcov
family <- switch(job$family, poisson = poisson(), binomial = binomial(), gamma = Gamma("log"))

fit <- function(tolerance) {
  if (is.null(family)) return(feols(formula, d, vcov = vcov, fixef.tol = tolerance, fixef.rm = "none"))
  feglm(formula, d, family, vcov = vcov, fixef.tol = tolerance, glm.tol = tolerance / 100, fixef.rm = "none")
}
expected <- read("expected")
for (tolerance in 10^-(4:11)) {
  times <- system.time(found <- fit(tolerance))[["elapsed"]]
  error <- max(abs(fitted(found)[seq(1, nrow(d), job$stride)] - expected)) / mean(abs(expected))
  if (error < job$agreement) break
}
stopifnot(error < job$agreement)
while (length(times) < 4 && sum(times) < 8) times <- c(times, system.time(fit(tolerance))[["elapsed"]])
cat(min(times))
