name: Publish the site

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest # has Java, which the H2O chapter needs
    timeout-minutes: 30
    env:
      COURSE_DATA: /tmp/course-data
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # An instructor's copy has no code, and installs the package that the variable COURSE_PACKAGE names.
      - run: if [ -f Makefile ]; then make setup; else python -m venv .venv && .venv/bin/pip install "${PACKAGE:?}"; fi
        env:
          PACKAGE: ${{ vars.COURSE_PACKAGE }}
      # `course data` checks the files that it finds, and fetches only what is missing or damaged.
      - id: kept
        uses: actions/cache/restore@v5
        with:
          path: ${{ env.COURSE_DATA }}
          key: course-data-
          restore-keys: course-data-
      - id: data
        run: |
          .venv/bin/course data
          echo "key=course-data-$(cat "$COURSE_DATA"/*.parquet | sha256sum | cut -c1-16)" >> "$GITHUB_OUTPUT"
      # Before the build, which may fail, and which adds files that are not worth keeping.
      - if: steps.data.outputs.key != steps.kept.outputs.cache-matched-key
        uses: actions/cache/save@v5
        with:
          path: ${{ env.COURSE_DATA }}
          key: ${{ steps.data.outputs.key }}
      - run: .venv/bin/course build
      - uses: actions/upload-pages-artifact@v4
        with:
          path: _build/html

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
