# Writes r-definitions.json: simulated data, and R's fits of it with weights, offsets, gaps, bases and other links.
# Run `Rscript r_definitions.R` in this folder. The tests read only the JSON, and need no R.
library(splines)
set.seed(1)
n <- 90
d <- data.frame(
  x = round(runif(n, 0.5, 4), 3), z = round(rnorm(n), 3), g = sample(c("a", "b", "c"), n, TRUE),
  h = sample(c("u", "v"), n, TRUE), w = round(runif(n, 0.2, 3), 2), w0 = sample(0:3, n, TRUE),
  e = round(runif(n, 0.3, 2), 2), m = sample(3:9, n, TRUE), tied = pmax(round(rnorm(n), 1), -0.3)
)
d$y <- round(2 + d$x + (d$g == "b") + rnorm(n, 0, 0.7), 3)
d$count <- rpois(n, d$e * (2 + d$x))
d$rate <- d$count / d$e
d$yes <- rbinom(n, 1, plogis(d$z))
d$share <- rbinom(n, d$m, plogis(d$z / 2 - 1)) / d$m
d$cost <- round(rgamma(n, 3, 3 / (1 + d$x)), 4)
d$gappy <- replace(d$z, c(3, 10, 44, 45, 70), NA)
d$k <- ifelse(d$g == "c", "u", d$h)
new <- transform(d[1:6, ], x = c(-1, 0.5, 1.7, 3, 4.5, 9))

case <- function(formula, family = NULL, link = NULL, weights = NULL, offset = NULL, r = formula, far = FALSE) {
  call <- list(if (is.null(family)) quote(lm) else quote(glm), as.formula(r), data = quote(d))
  if (!is.null(family)) {
    call$family <- get(sub("gamma", "Gamma", family))(link = link)
    call$control <- glm.control(1e-15, 200)
    if (family == "poisson" && link == "identity") call$start <- c(1, 1)
  }
  if (!is.null(weights)) call$weights <- str2lang(weights)
  if (!is.null(offset)) call$offset <- str2lang(offset)
  fit <- eval(as.call(call))
  s <- summary(fit)
  out <- list(
    formula = formula, family = family, link = link, weights = weights, offset = offset, far = far,
    coef = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))), p = unname(coef(s)[, 4]), nobs = nobs(fit),
    df_resid = df.residual(fit), deviance = deviance(fit), aic = AIC(fit)
  )
  at <- if (far) new else d[1:6, ]
  out$predictions <- unname(predict(fit, at, type = "response"))
  if (is.null(family)) {
    out <- c(out, list(
      sigma = s$sigma, r_squared = s$r.squared, adj_r_squared = s$adj.r.squared, lower = unname(confint(fit, level = 0.9)[, 1]),
      confidence = unname(predict(fit, at, interval = "confidence")[, 3]),
      prediction = unname(predict(fit, at, interval = "prediction", level = 0.8)[, 2])
    ))
  } else {
    out <- c(out, list(null_deviance = fit$null.deviance, dispersion = s$dispersion, df_null = fit$df.null))
    out$lower <- unname(confint.default(fit, level = 0.9)[, 1])
  }
  Filter(Negate(is.null), out)
}

cases <- suppressWarnings(list(
  case("y ~ x + g", weights = "w"), case("y ~ x + g", weights = "w0"), case("y ~ x + g", weights = "1 / x"),
  case("y ~ x - 1"), case("y ~ g + x - 1", weights = "w"), case("y ~ x + g", offset = "z"),
  case("y ~ x - 1", offset = "log(e)", weights = "w0"), case("y ~ x + gappy"), case("y ~ g * h * x"), case("y ~ x:g"),
  case("y ~ g * k"), case("y ~ g / x"), case("y ~ (x + z + h)^2"), case("y ~ x + I(2 * x) + z"),
  case("y ~ sqrt(x) + scale(z)"), case("y ~ C(m)", r = "y ~ factor(m)"),
  case("y ~ C(g, contr.sum) * x", r = "y ~ C(factor(g), contr.sum) * x"),
  case("y ~ C(g, contr.treatment('b'))", r = "y ~ relevel(factor(g), 'b')"),
  case("y ~ poly(x, 3) * h", far = TRUE), case("y ~ poly(x, 2) + gappy", far = TRUE), case("y ~ poly(log(x), 2)"),
  case("y ~ poly(x, 3, raw=True)", r = "y ~ poly(x, 3, raw = TRUE)", far = TRUE),
  case("y ~ ns(x, df=4) + gappy", far = TRUE), case("y ~ ns(x, df=1)", far = TRUE), case("y ~ ns(tied, df=5)"),
  case("y ~ ns(x, knots=[2, 1.5], boundary_knots=[1, 3.5])", r = "y ~ ns(x, knots = c(2, 1.5), Boundary.knots = c(1, 3.5))", far = TRUE),
  case("y ~ ns(x, df=3, boundary_knots=(1, 3))", r = "y ~ ns(x, df = 3, Boundary.knots = c(1, 3))", far = TRUE),
  case("y ~ bs(x, df=5)"),
  case("count ~ x + g", "poisson", "log", weights = "w0", offset = "log(e)"), case("count ~ x - 1", "poisson", "log", offset = "log(e)"),
  case("count ~ x + g", "poisson", "log", weights = "w"), case("rate ~ x", "poisson", "log", weights = "e"),
  case("count ~ x", "poisson", "identity"), case("count ~ x", "poisson", "identity", offset = "e"),
  case("yes ~ z * h", "binomial", "logit"), case("yes ~ z", "binomial", "logit", offset = "log(e)"),
  case("yes ~ z - 1", "binomial", "logit"), case("yes ~ z", "binomial", "logit", weights = "w"),
  case("yes ~ z", "binomial", "logit", weights = "w0"), case("share ~ z + g", "binomial", "logit", weights = "m"),
  case("share ~ z", "binomial", "logit"), case("share ~ h", "binomial", "log", weights = "m"),
  case("cost ~ x + g", "gamma", "log"), case("cost ~ x + g", "gamma", "log", weights = "w0", offset = "log(e)"),
  case("cost ~ x + g", "gamma", "inverse", weights = "w"), case("cost ~ x", "gamma", "identity"),
  case("y ~ x + g", "gaussian", "identity", weights = "w", offset = "z"), case("y ~ x", "gaussian", "log", offset = "log(e) / 9"),
  case("y ~ x", "gaussian", "inverse")
))
json <- function(x) jsonlite::toJSON(x, digits = I(13), auto_unbox = TRUE, na = "null", dataframe = "columns")
lines <- paste(sapply(cases, json), collapse = ",\n")
exact <- jsonlite::toJSON(d, digits = I(17), na = "null", dataframe = "columns")
writeLines(sprintf('{"data": %s,\n"far": %s,\n"cases": [\n%s\n]}', exact, json(new$x), lines), "r-definitions.json")
