# To drop a chapter, delete its line and keep its file: links to it become plain words.
format: jb-book
root: book/index
parts:
  - chapters:
      - file: book/setup
  - caption: I. The price of wine
    chapters:
      - file: book/wine/01-baseline
      - file: book/wine/02-loss
      - file: book/wine/03-closed-form
      - file: book/wine/04-more-variables
  - caption: II. Regression on diamonds
    chapters:
      - file: book/diamonds/05-simple-regression
      - file: book/diamonds/06-model-quality
      - file: book/diamonds/07-typical-problems
      - file: book/diamonds/08-categorical
      - file: book/diamonds/09-curves
      - file: book/diamonds/10-interactions
      - file: book/diamonds/11-logarithms
      - file: book/diamonds/12-diamonds-improved
  - caption: III. Generalized linear models
    chapters:
      - file: book/glm/13-why-glms
      - file: book/glm/14-deviance
      - file: book/glm/15-claim-counts
      - file: book/glm/16-claim-or-no-claim
      - file: book/glm/17-skewed-amounts
  - caption: IV. Large data
    chapters:
      - file: book/large-data/18-parquet-arrow-polars
      - file: book/large-data/19-taxi-model
      - file: book/large-data/20-beyond-memory
      - file: book/large-data/21-h2o
  - caption: V. From a fit to an analysis
    chapters:
      - file: book/analysis/22-comparing-models
      - file: book/analysis/23-standard-errors
      - file: book/analysis/24-influence
      - file: book/analysis/25-prediction
      - file: book/analysis/26-logistic
      - file: book/analysis/27-counts
      - file: book/analysis/28-cause
      - file: book/analysis/29-complete-analysis
  - caption: Reference
    chapters:
      - file: book/reference/assignments
      - file: book/reference/glossary
      - file: book/reference/r-and-statsmodels
      - file: book/reference/api
      - file: book/reference/credits
