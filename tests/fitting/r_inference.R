# Writes r-inference.json: simulated data, and R's robust errors, diagnostics, contrasts and tests for fits of it.
# Run `Rscript r_inference.R` in this folder, with sandwich, MASS, statmod, car and jsonlite. The tests need no R.
library(splines)
set.seed(2)
n <- 80
d <- data.frame(
  x = round(runif(n, 0.5, 4), 3), z = round(rnorm(n), 3), g = sample(c("a", "b", "c"), n, TRUE),
  h = sample(c("u", "v"), n, TRUE), w = round(runif(n, 0.2, 3), 2), w0 = sample(0:3, n, TRUE),
  e = round(runif(n, 0.3, 2), 2), m = sample(3:9, n, TRUE), firm = sample(11, n, TRUE)
)
d$y <- round(2 + d$x + (d$g == "b") + rnorm(11)[d$firm] + rnorm(n, 0, d$x / 2), 3)
d$count <- rnbinom(n, mu = d$e * (2 + d$x), size = 2)
d$yes <- rbinom(n, 1, plogis(d$z))
d$share <- rbinom(n, d$m, plogis(d$z / 2 - 1 + rnorm(n))) / d$m
d$cost <- round(rgamma(n, 3, 3 / (1 + d$x)), 4)
d$loss <- d$cost * d$yes
d$gappy <- replace(round(rnorm(n), 3), c(3, 10, 44, 45, 70), NA)
d$twice <- 2 * d$x + 1

fit_of <- function(formula, family, link, weights, offset, rows) {
  call <- list(quote(glm), as.formula(formula), data = rows, control = glm.control(1e-11, 500))
  if (is.null(family)) {
    call[[1]] <- quote(lm)
    call$control <- NULL
  } else if (family == "negative_binomial") {
    call[[1]] <- quote(MASS::glm.nb)
    if (!is.null(offset)) call[[2]] <- as.formula(sprintf("%s + offset(%s)", formula, offset))
    offset <- NULL
  } else if (startsWith(family, "tweedie")) {
    call$family <- statmod::tweedie(as.numeric(sub("tweedie ", "", family)), link.power = 0)
  } else {
    call$family <- get(sub("gamma", "Gamma", family))(link = link)
  }
  if (!is.null(weights)) call$weights <- str2lang(weights)
  if (!is.null(offset)) call$offset <- str2lang(offset)
  fit <- eval(as.call(call))
  # A tighter tolerance would stop R from seeing aliased columns, so it is restarted from its own answer instead.
  for (again in seq_len(if (is.null(family)) 0 else 20)) {
    call$start <- replace(coef(fit), is.na(coef(fit)), 0)
    call$init.theta <- fit$theta
    fit <- eval(as.call(call))
  }
  fit
}

case <- function(formula, small, family = NULL, link = NULL, weights = NULL, offset = NULL) {
  # sandwich counts rows of weight zero in its meat but not in its bread, so R is not given them.
  rows <- if (identical(weights, "w0")) d[d$w0 > 0, ] else d
  fit <- fit_of(formula, family, link, weights, offset, rows)
  used <- rows[rownames(model.frame(fit)), ]
  less <- fit_of(small, family, link, weights, offset, used)
  linear <- is.null(family)
  estimated <- linear || !family %in% c("binomial", "poisson", "negative_binomial")
  known <- !is.na(coef(fit))
  se <- function(V) unname(sqrt(diag(V)))
  clustered <- sandwich::vcovCL(fit, cluster = used$firm)
  L <- replace(0 * coef(fit)[known], c("gb", "gc"), c(1, -1))
  hypothesis <- function(...) {
    found <- car::linearHypothesis(fit, rbind(L), singular.ok = TRUE, ...)
    c(attr(found, "value"), sqrt(attr(found, "vcov")), found[2, ncol(found)])
  }
  at <- predict(fit, used[1:4, ], se.fit = TRUE)
  half <- at$se.fit * if (linear) qt(0.95, df.residual(fit)) else qnorm(0.95)
  mean_of <- if (linear) identity else fit$family$linkinv
  test <- if (estimated) "F" else "Chisq"
  nested <- if (identical(family, "negative_binomial")) anova(less, fit) else anova(less, fit, test = test)
  dropped <- drop1(fit, test = test)
  column <- function(table, names) table[[intersect(names, colnames(table))[1]]]
  first <- 1:12
  out <- list(
    formula = formula, small = small, family = family, link = link, weights = weights, offset = offset,
    aliased = unname(!known), coef = unname(coef(fit)[known]), se = unname(coef(summary(fit))[, 2]),
    p = unname(coef(summary(fit))[, 4]), deviance = deviance(fit), aic = AIC(fit), theta = fit$theta,
    null_deviance = fit$null.deviance, dispersion = summary(fit)$dispersion,
    HC0 = se(sandwich::vcovHC(fit, "HC0")), HC1 = se(sandwich::vcovHC(fit, "HC1")),
    HC3 = se(sandwich::vcovHC(fit, "HC3")), clustered = unname(clustered),
    clustered_p = unname(2 * pt(-abs(coef(fit)[known]) / se(clustered), if (linear) length(unique(used$firm)) - 1 else Inf)),
    contrast = hypothesis(test = test),
    robust_contrast = hypothesis(vcov. = sandwich::vcovHC(fit, "HC3"), test = if (linear) "F" else "Chisq"),
    rows = as.integer(rownames(used)) - 1, ends = unname(c(mean_of(at$fit - half), mean_of(at$fit + half))),
    diagnose = lapply(list(
      fitted = fitted(fit), residual = residuals(fit, "response"), pearson = residuals(fit, "pearson"),
      deviance = residuals(fit, "deviance"), standardized = rstandard(fit), leverage = hatvalues(fit),
      cooks_distance = cooks.distance(fit)
    ), function(x) unname(x[first])),
    X = unname(model.matrix(fit)[1:3, ]),
    anova = c(
      column(nested, c("Df", "   df"))[2], column(nested, c("F", "LR stat.", "Deviance"))[2], nested[2, ncol(nested)]
    ),
    terms = rownames(dropped),
    drop1 = list(
      df = dropped$Df, deviance = column(dropped, c("Deviance", "RSS")),
      aic = if (is.null(dropped$AIC)) NA * dropped$Df else dropped$AIC,
      statistic = replace(column(dropped, c("F value", "LRT")), dropped$Df %in% 0, NA), p = dropped[[ncol(dropped)]]
    )
  )
  Filter(Negate(is.null), out)
}

# Each family once plainly, and once with weights, an offset, missing rows and an aliased column.
both <- function(y, family = NULL, link = NULL, weights = "w", offset = "log(e)") list(
  case(paste(y, "~ z * h + g"), paste(y, "~ z"), family, link, if (y == "share") "m"),
  case(paste(y, "~ x + twice + g + gappy"), paste(y, "~ x"), family, link, weights, offset)
)
cases <- suppressWarnings(c(
  both("y"), both("y", "gaussian", "identity"), both("count", "poisson", "log"), both("count", "quasipoisson", "log"),
  both("count", "negative_binomial"), both("yes", "binomial", "logit", "w0"), both("share", "binomial", "probit", "m"),
  both("yes", "binomial", "cloglog", "w0"), both("share", "quasibinomial", "logit", "m"), both("cost", "gamma", "log"),
  both("cost", "gamma", "inverse", offset = "e / 50"), both("loss", "tweedie 1.5"), both("cost", "tweedie 2.5"),
  list(
    case("y ~ poly(x, 3) + g", "y ~ x"), case("y ~ x + g", "y ~ 1", weights = "w0"), case("y ~ ns(x, df=3) + g * h", "y ~ x + h"),
    case("y ~ g + x:h - 1", "y ~ g - 1")
  )
))
json <- function(x) jsonlite::toJSON(x, digits = I(10), auto_unbox = TRUE, na = "null", dataframe = "columns")
exact <- jsonlite::toJSON(d, digits = I(17), na = "null", dataframe = "columns")
lines <- paste(sapply(cases, json), collapse = ",\n")
writeLines(sprintf('{"data": %s,\n"cases": [\n%s\n]}', exact, lines), "r-inference.json")
