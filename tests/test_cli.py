"""Each mistake at the command line gets one sentence with the remedy."""

import errno
import sys

import pytest

from course_tools import cli, instructor_copy
from course_tools.project import CourseError, nbgrader_config

COMMANDS = "init build lab data new release roster grade mark accept versions export exam".split()  # noqa: SIM905


@pytest.fixture
def course(tmp_path, monkeypatch, capsys):
    """Runs a command line in tmp_path, and gives whether it succeeded and all that it showed."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["course", *line.split()])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        status = stop.value.code
        return not status, ("".join(capsys.readouterr()) + (status if isinstance(status, str) else "")).strip()

    return run


@pytest.fixture
def root(tmp_path):
    (tmp_path / "solutions").mkdir()
    (tmp_path / "_toc.yml").touch()
    return tmp_path


@pytest.mark.parametrize("line", ["", "--help", "-h"])
def test_help_describes_every_command_in_full(course, line):
    succeeded, shown = course(line)
    rows = shown.partition("Commands:\n")[2].partition("\n\n")[0].splitlines()
    assert succeeded and [row.split()[0] for row in rows] == COMMANDS
    assert not [row for row in rows if row.endswith("...")]


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("buidl", "did you mean 'build'?"),
        ("zzz", "`course --help`"),
        ("init", "`course init --help`"),
        ("init my course", "`course init --help`"),
        ("build --srve", "--serve"),
        ("mark --port 99999", "`course mark --help`"),
        ("data nonsense", "name car"),
        *((line, "`course init DIR`") for line in ["build", "lab", "release", "grade 01-wine", "mark"]),
    ],
)
def test_a_mistake_gets_one_line(course, line, remedy):
    succeeded, shown = course(line)
    assert not succeeded and remedy in shown and "\n" not in shown


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (KeyboardInterrupt(), "run the command again"),
        (OSError(errno.ENOSPC, "No space left on device"), "free some space"),
        (OSError(errno.EACCES, "Permission denied", "grades.csv"), "grades.csv cannot be used (Permission denied)"),
        (OSError(errno.EEXIST, "File exists", "dist"), "move the file"),
        (OSError(errno.EISDIR, "Is a directory", "students.zip"), "move the folder"),
        (OSError(errno.ENOENT, "No such file", "requirements.txt"), "restore it"),
    ],
)
def test_an_interruption_or_a_troublesome_file_gets_one_line(course, monkeypatch, error, words):
    def fail(folder):
        raise error

    monkeypatch.setattr(instructor_copy, "write", fail)
    succeeded, shown = course("init new")
    assert not succeeded and words in shown and "\n" not in shown


def test_a_broken_nbgrader_config_is_named(root):
    (root / "nbgrader_config.py").write_text("c.=", encoding="utf-8")
    with pytest.raises(CourseError, match="nbgrader_config.py cannot be loaded"):
        nbgrader_config(root)
