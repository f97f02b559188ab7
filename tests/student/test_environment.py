import os
import subprocess
import zipfile

import pytest

from course_lib._files import write
from course_tools.student.launcher import StartError, environment


def publish(index, version):
    """A wheel of one empty module, in a folder that stands in for the package index."""
    about = f"tiny-{version}.dist-info"
    with zipfile.ZipFile(index / f"tiny-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", f"VERSION = {version}")
        wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: tiny\nVersion: {version}\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/RECORD", f"tiny.py,,\n{about}/METADATA,,\n{about}/WHEEL,,\n{about}/RECORD,,\n")


def version_seen_by(python):
    code = "import course_lib, tiny; print(course_lib.MINE, tiny.VERSION)"
    return subprocess.run([python, "-I", "-c", code], capture_output=True, encoding="utf-8").stdout.split()


def test_running_again_repairs_a_failed_or_interrupted_set_up(tmp_path, monkeypatch, capfd):
    index, folder = tmp_path / "index", tmp_path / "mon cours d'été"
    index.mkdir()
    folder.mkdir()
    for name, value in {"CONFIG_FILE": os.devnull, "NO_INDEX": "1", "FIND_LINKS": index.as_uri()}.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    (folder / "course_lib.py").write_text("MINE = True", encoding="utf-8")
    write(folder / environment.REQUIREMENTS, b"# The first.\ntiny==1")
    write(folder / environment.LATER.format("more"), b"absent==1")
    publish(index, 1)

    # Interrupted while installing: pip has listed the package, but its module is not there.
    run = environment._run

    def interrupted(step, command, remedy):
        run(step, command, remedy)
        if "install" in command:
            next(folder.glob("venv/**/tiny.py")).unlink()
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(environment, "_run", interrupted)
        environment.ensure(folder)
    assert version_seen_by(environment.ensure(folder)) == ["True", "1"]

    # pip is heard only when it fails.
    shown = "".join(capfd.readouterr())
    assert "Installing the course's packages" in shown and "tiny" not in shown

    # A download that fails leaves what worked, which needs no index and may be moved.
    with pytest.raises(StartError, match="check that you are online"):
        environment.ensure(folder, ["more"])
    assert "No matching distribution found for absent==1" in capfd.readouterr().out
    next(index.iterdir()).unlink()
    folder = folder.rename(tmp_path / "moved")
    assert version_seen_by(environment.ensure(folder)) == ["True", "1"]

    # A newer zip brings newer pins, and nothing of the older ones stays.
    publish(index, 2)
    write(folder / environment.REQUIREMENTS, b"tiny==2")
    assert version_seen_by(environment.ensure(folder)) == ["True", "2"]
    assert not list(folder.glob("venv/**/tiny-1.dist-info"))
