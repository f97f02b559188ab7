"""The step of the Pages workflow that decides whether the downloads are kept again."""

import os
import shutil
import subprocess

import pytest
import yaml


@pytest.mark.skipif(os.name == "nt" or not shutil.which("sha256sum"), reason="The workflow runs on Linux.")
def test_the_downloads_are_kept_under_a_key_that_follows_their_content(root, tmp_path):
    steps = yaml.safe_load((root / ".github/workflows/pages.yml").read_bytes())["jobs"]["build"]["steps"]
    at = next(k for k, step in enumerate(steps) if step.get("id") == "data")
    restore, fetch, save = steps[at - 1 : at + 2]
    assert restore["with"]["path"] == save["with"]["path"] == "${{ env.COURSE_DATA }}"
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/course").symlink_to(shutil.which("true"))

    def key(content):
        (tmp_path / "car.parquet").write_bytes(content)
        environment = os.environ | {"COURSE_DATA": str(tmp_path), "GITHUB_OUTPUT": "output"}
        subprocess.run(["bash", "-ec", fetch["run"]], cwd=tmp_path, env=environment, check=True)
        return (tmp_path / "output").read_text(encoding="utf-8").splitlines()[-1].removeprefix("key=")

    assert key(b"one") == key(b"one") != key(b"two")
    assert key(b"one").startswith(restore["with"]["restore-keys"])
