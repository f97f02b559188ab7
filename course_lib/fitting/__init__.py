"""The statistics behind `lm` and `glm`, in the notation of the book.

====================  ==========================================================  =============
Read in this order    What it holds                                               After chapter
====================  ==========================================================  =============
``least_squares``     The normal equations                                        4
``families``          Links, families, and how to write one of your own           14
``irls``              The loop that fits a GLM                                    14
``models``            `lm` and `glm`, from a formula to a fit                     14
``results``           Standard errors, tests, intervals and predictions           14
``comparison``        `anova` and `drop1`                                         22
``sandwich``          Robust and clustered standard errors                        23
``diagnostics``       Residuals, leverage and influence                           24
``overdispersion``    The negative binomial's theta                               27
====================  ==========================================================  =============

Around the loop, for the curious: ``first_guess`` starts it, ``safeguards`` and ``boundary`` see it through awkward
data, and ``measures`` scores what it finds.

**X is never built**, because its rows may not fit in memory. All that a fit needs of it are sums over the rows,
and sums can be added up a few rows at a time. So where chapter 14 has ::

    mu = np.exp(X @ beta)
    r, w = ...
    gram, score = X.T @ (w[:, None] * X), X.T @ (w * r)

this code puts the work on each row in a function, and lets X call it ::

    def equations(rows, eta):                       # some of the rows, and their eta = offset + X @ beta
        mu = np.exp(eta)
        r, w = ...                                  # from rows.y and rows.weights
        return w, w * r, {"deviance": ...}          # the last is any other sums that we want

    gram, score, sums = X.sums(equations, beta)     # X'WX, X'Wr and those sums, over all the rows

Each such call is one *pass* over the data. The function returns None for w or w r if that product is not wanted.

=================================  ==============================================================================
`X.sums(function)`                 Before there is a beta: `function` gets only the rows
`X.sums(function, beta, V)`        `function` also gets x'Vx for each row x of X
`X.squares_by_cluster(f, beta)`    S'S, where S has a row for each cluster: X' f(rows, eta) over its rows
`X.n`, `X.sample`                  The number of rows, and a few thousand of them, spread over the data
`X.ones`                           The beta for which X @ beta is all ones
`rows.weights`, `rows.offset`      1 and 0, unless the user gave them
`rows.sum(x)`                      The sum of the weights times x
`gram.solve(v)`, `.inverse()`      As `np.linalg.solve(gram, v)` and `inv(gram)`. `.singular` if they would fail.
`bread.around(meat)`               bread @ meat @ bread, where `bread` is such an inverse
=================================  ==============================================================================

**X's columns are first swapped for uncorrelated ones** that give the same predictions, to limit rounding errors.
So `beta` belongs to those columns, and `X.model.coefficients(beta)` gives the user's.

How X does all that is in `course_lib/_engine`, and you do not need it to follow the statistics.
"""
