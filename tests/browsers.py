"""The system's Chromium, for every test that drives a browser."""

import shutil

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
NO_CHROMIUM = "needs Chromium on PATH: install it, for example with `apt install chromium`"
