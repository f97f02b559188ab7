import json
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
    shutil.copy(ROOT / "_config.yml", root)
    pages = {
        "index": "# Welcome\n",
        "01-adding": "# Adding\n\n```{code-cell}\n1 + 1\n```\n",
        "reference/assignments": (ROOT / "book/reference/assignments.md").read_text(encoding="utf-8"),
    }
    (root / "book/reference").mkdir(parents=True)
    for name, text in pages.items():
        (root / f"book/{name}.md").write_text(text, encoding="utf-8")
    chapters = [{"file": f"book/{name}"} for name in list(pages)[1:]]
    toc = {"format": "jb-book", "root": "book/index", "parts": [{"chapters": chapters}]}
    (root / "_toc.yml").write_text(json.dumps(toc), encoding="utf-8")
    return root
