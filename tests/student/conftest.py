import shutil
from pathlib import Path

import pytest
from student.samples import ROOT, save, sums


@pytest.fixture
def small_course(tmp_path) -> Path:
    """A course of one tiny assignment, in a folder whose name troubles shells and globs."""
    root = tmp_path / "cours d'été [1]"
    save(sums(), root / "solutions/sums/sums.ipynb")
    shutil.copy(ROOT / "nbgrader_config.py", root)
    return root
