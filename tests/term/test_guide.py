"""The instructor's guide, followed word for word with the package from a wheel. The test plays Canvas and the class."""

import csv
import json
import os
import re
import shlex
import site
import subprocess
import sys
import venv
import zipfile
from datetime import datetime
from pathlib import Path

import pytest
from browsers import CHROMIUM, NO_CHROMIUM
from grading.courses import ROOT, as_bytes, cell, needs_sandbox, write_zip
from playwright.sync_api import expect, sync_playwright
from term.platforms import Canvas, Sample

pytestmark = [needs_sandbox, pytest.mark.skipif(not CHROMIUM, reason=NO_CHROMIUM)]
NAME = "homework-1"


class Jane(Sample):
    user = "jdoe"


RIGHT, WRONG, PAPER, ABSENT = (
    Sample(1, "Sample", "Right"),
    Sample(2, "Sample", "Wrong"),
    Jane(3, "Sample", "Paper"),
    Sample(4, "Sample", "Absent"),
)


def install(folder):
    """An environment with the wheel. The other packages are borrowed from this one, but not its editable install."""
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    venv.create(folder / "env", symlinks=True)
    python, uv = folder / "env/bin/python", Path(sys.executable).with_name("uv")
    subprocess.run(
        [uv, "pip", "install", "--offline", "--no-deps", "--python", python, *folder.glob("*.whl")], check=True
    )
    (packages,) = folder.glob("env/lib/python*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()), encoding="utf-8")
    return os.environ | {"PATH": f"{python.parent}{os.pathsep}{os.defpath}"}


def hand_in(canvas, folder):
    with zipfile.ZipFile(folder / "dist/students.zip") as archive:
        (name,) = (each for each in archive.namelist() if each.endswith(f"assignments/{NAME}.ipynb"))
        notebook = json.loads(archive.read(name))
    cell(notebook, "written-meaning")["source"] = "It nearly doubles."
    for student, coefficient in ((RIGHT, "AGST"), (WRONG, "Intercept")):
        cell(notebook, "slope")["source"] = (
            f"def slope(data):\n    return lm('Price ~ AGST', data).coef['{coefficient}']"
        )
        canvas.hand_in(NAME, student, as_bytes(notebook), datetime.now())
    canvas.hand_in(NAME, PAPER, b"%PDF", datetime.now())
    write_zip(folder / "submissions.zip", canvas.download(NAME))


def mark(command, folder, environment):
    with subprocess.Popen(
        [*command, "--no-browser"], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
                page.goto(address)
                expect(page.get_by_text("It nearly doubles.")).to_be_visible()
                with page.expect_response(lambda response: response.request.method != "GET"):
                    page.keyboard.press("1")
                page.keyboard.press("Enter")
        finally:
            server.terminate()


def test_a_whole_term(tmp_path):
    environment, folder, canvas = install(tmp_path), tmp_path, Canvas([RIGHT, WRONG, PAPER, ABSENT], maximum=10)
    guide = (ROOT / "docs/instructor-guide.md").read_text(encoding="utf-8")
    for language, block in re.findall(r"```(\w+)\n(.*?)```", guide, re.DOTALL):
        if language == "toml":
            rules = (folder / "course.toml").read_text(encoding="utf-8")
            (folder / "course.toml").write_text(rules.replace(f"[assignments.{NAME}]\ndraft = true\n", block), "utf-8")
        for command in map(shlex.split, block.splitlines() if language == "sh" else []):
            if command[-1].endswith(".csv"):
                (folder / command[-1]).write_bytes(canvas.sheet(NAME))
            if command[1] == "grade":
                hand_in(canvas, folder)
            if command[0] == "cd":
                folder /= command[1]
                # A release runs the chapters, which the site's tests have done.
                (folder / "_toc.yml").write_text("root: book/index\nchapters: [file: book/wine/01-baseline]", "utf-8")
            elif command[1] == "mark":
                mark(command, folder, environment)
            else:
                subprocess.run(command, cwd=folder, env=environment, check=True)

    assert canvas.take(NAME, (folder / "grades" / NAME / "upload.csv").read_bytes()) == {RIGHT: 6, WRONG: 2, PAPER: 0}
    with zipfile.ZipFile(folder / "grades" / NAME / "canvas-feedback.zip") as archive:
        feedback = {canvas.feedback_for(NAME, name): archive.read(name) for name in archive.namelist()}
    assert b"This is the intercept" in feedback[WRONG] and b"6 of 10" in feedback[RIGHT]
    with (folder / "grades/term.csv").open(encoding="utf-8-sig", newline="") as file:
        totals = {row["student"]: row["total"] for row in csv.DictReader(file)}
    assert totals.items() >= {"u0001": "60", "u0002": "20", "jdoe": "0"}.items()
