"""The solver behind `lm` and `glm`. Each layer knows only those above it in this list.

================================  =========================================================
``sources``                       Where chunks of rows come from: memory, Parquet, Dask
``families``                      Families and links
``bases``, ``expressions``,       From a formula to numbers and category codes
``translation``, ``formula``
``survey``                        Levels, faults and a thin sample
``layout``, ``design``            The design matrix, which is described but never built
``least_squares``                 Its cross-products, and the equations that they give
``passes``                        One pass over the data, at given coefficients
``irls``                          The loop that fits every model. Start reading here.
``likelihood``                    Null deviance and AIC
``summary``, ``results``          What a fit knows and shows
``models``                        `lm` and `glm`
================================  =========================================================
"""
