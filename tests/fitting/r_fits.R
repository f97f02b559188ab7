# Writes R's answers into r-fits.json, for the models that it lists. To add one, copy a line and change its formula.
# Run `Rscript r_fits.R PYTHON` in this folder, where PYTHON has course_lib and the real dataCar (`course data car`).
library(splines)
export <- "
import sys
from course_lib import datasets
assert datasets.downloaded('car')
for name in ('wine', 'diamonds', 'car'):
    data = getattr(datasets, name)()
    for column in data.select_dtypes('category'):
        print(name, column, *data[column].cat.categories, sep='|')
    data.to_csv(f'{sys.argv[1]}/{name}.csv', index=False)
"
levels <- strsplit(system2(commandArgs(TRUE)[1], c("-", tempdir()), input = export, stdout = TRUE), "|", fixed = TRUE)
sets <- sapply(c("wine", "diamonds", "car"), function(name) read.csv(file.path(tempdir(), paste0(name, ".csv"))))
for (line in levels) sets[[line[1]]][[line[2]]] <- factor(sets[[line[1]]][[line[2]]], line[-(1:2)])

answer <- function(case) {
  d <- sets[[case$data]]
  formula <- as.formula(paste(case$formula, if (!is.null(case$offset)) sprintf("+ offset(%s)", case$offset)))
  fit <- if (is.null(case$family)) lm(formula, d) else {
    glm(formula, get(sub("gamma", "Gamma", case$family))(case$link), d, control = glm.control(1e-13, 100))
  }
  s <- summary(fit)
  all <- list(
    nobs = nobs(fit), df_resid = df.residual(fit), deviance = deviance(fit), aic = AIC(fit),
    predictions = unname(fitted(fit)[unlist(case$rows) + 1]), coef = as.list(coef(s)[, 1]),
    se = as.list(coef(s)[, 2]), aliased = I(names(which(is.na(coef(fit))))), sigma = s$sigma, r_squared = s$r.squared,
    adj_r_squared = s$adj.r.squared, null_deviance = fit$null.deviance, dispersion = s$dispersion,
    rmse = sqrt(mean((d$price - fitted(fit))^2)), relative_bias = mean(fitted(fit)) / mean(as.numeric(d$price)) - 1
  )
  names(all$coef) <- names(all$se) <- rownames(coef(s))
  wanted <- intersect(names(case), names(all))
  case[wanted] <- all[wanted]
  jsonlite::toJSON(case, digits = I(13), auto_unbox = TRUE)
}
lines <- sapply(jsonlite::read_json("r-fits.json"), answer)
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), "r-fits.json")
