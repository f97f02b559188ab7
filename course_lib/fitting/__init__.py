"""The statistics behind `lm` and `glm`, in the notation of the book.

====================  ==========================================================  ==========
Read in this order    What it holds                                               After
====================  ==========================================================  ==========
``least_squares``     The normal equations                                        Chapter 4
``families``          Links, families, and how to write one of your own           Chapter 13
``irls``              The loop that fits a GLM                                    Chapter 14
``first_guess``       Where that loop starts
``measures``          The null deviance, and what the dispersion and AIC need
``models``            `lm` and `glm`, which put those together
``results``           Standard errors, tests, intervals and predictions
``doubts``            The warnings
``comparison``        `anova` and `drop1`                                         Chapter 22
``sandwich``          Robust and clustered standard errors                        Chapter 23
``diagnostics``       Residuals, leverage and influence                           Chapter 24
``overdispersion``    The negative binomial's theta                               Chapter 27
====================  ==========================================================  ==========

**X is never built**, because its rows may not fit in memory. All that a fit needs of it are sums over the rows,
and sums can be added up a few rows at a time. So where the book has ::

    eta = offset + X @ beta
    w, r = ...                                      # from y and eta
    gram, score = X.T @ (w[:, None] * X), X.T @ (w * r)

this code puts the middle line in a function, and lets X call it ::

    def function(rows, eta):                        # rows.y, rows.weights and rows.offset, for some of the rows
        w, r = ...
        return w, w * r, {"deviance": ...}          # the last is any other sums that we want

    gram, score, sums = X.sums(function, beta)      # X'WX, X'Wr and those sums, over all the rows

Each such call is one *pass* over the data. `partial(function, a, b)` fills in a function's first arguments, which is
how it gets the family and the link. A function returns None in place of w or w r if it has no use for that product.

- `gram.solve(score)` is `np.linalg.solve(gram, score)`, and `gram.inverse()` its inverse.
- `rows.sum(x)` is the sum of the rows' weights times x. A weight is 1, and an offset 0, unless the user gave one.
- `X.n` is the number of rows, and `X.ones` the beta for which X @ beta is all ones.

**X's columns are made uncorrelated** first, as `poly` does for powers. That changes no prediction, and limits
rounding errors. So `beta` belongs to those columns, and `X.model.coefficients(beta)` gives the user's.

How X does all that is in `course_lib/_engine`, and you do not need it to follow the statistics.
"""
