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
      # Colab opens notebooks only from a public repository: this one, or the one that the variable names.
      COURSE_NOTEBOOKS: ${{ vars.COURSE_NOTEBOOKS || (!github.event.repository.private && github.repository) || '' }}
    permissions:
      contents: write
      pages: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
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
      - id: pages
        uses: actions/configure-pages@v5
      - run: .venv/bin/course build
        env:
          COURSE_ADDRESS: ${{ steps.pages.outputs.base_url }}
      - name: Replace the branch `notebooks`, which Colab reads
        if: env.COURSE_NOTEBOOKS
        env:
          TOKEN: ${{ secrets.NOTEBOOKS_TOKEN || github.token }}
        run: |
          git init --quiet --initial-branch notebooks "$RUNNER_TEMP/notebooks"
          cp -R _build/html/notebooks "$RUNNER_TEMP/notebooks/chapters"
          cp -R _build/html/assignments "$RUNNER_TEMP/notebooks" || true
          cd "$RUNNER_TEMP/notebooks"
          git add --all
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" commit --quiet --message "Publish the notebooks"
          git push --force "https://x-access-token:$TOKEN@github.com/$COURSE_NOTEBOOKS" notebooks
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
