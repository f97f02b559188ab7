"""What a student is given: the notebooks of work/, and students.zip around them."""

import hashlib
import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from course_tools.site.notebooks import export_notebooks
from course_tools.student import requirements
from course_tools.student.launcher.commands import ORIGINALS
from course_tools.student.overview import CHAPTER_LINK

FOLDER = "linear-models"
HERE = Path(__file__).parent


def notebooks(root: Path, assignments: Mapping[str, bytes]) -> dict[str, bytes]:
    """The chapters and these assignments, by their paths in work/."""
    chapters = {f"chapters/{name}": text.encode() for name, text in export_notebooks(root).items()}

    def linked(content: bytes) -> bytes:
        """A link to a chapter that the instructor has dropped becomes plain words."""
        return CHAPTER_LINK.sub(
            lambda link: link[0] if f"chapters/{link[2]}.ipynb" in chapters else link[1], content.decode()
        ).encode()

    return chapters | {f"assignments/{name}.ipynb": linked(content) for name, content in assignments.items()}


def students_zip(root: Path, assignments: Mapping[str, bytes]) -> bytes:
    """The archive. The same course gives the same bytes."""
    originals = notebooks(root, assignments)
    files = (
        _tree(HERE / "kit", "")
        | _tree(HERE / "launcher", "launcher/")
        | _tree(root / "course_lib", "course_lib/")
        | requirements.files(root)
    )
    # Each edition keeps its notebooks in a folder of its own. So a newer zip overwrites no notebook at all,
    # not even one that a student opened there by mistake and worked in.
    edition = hashlib.sha256(repr(sorted((files | originals).items())).encode()).hexdigest()[:8]
    files[ORIGINALS] = f"originals/{edition}\n".encode()
    files |= {f"originals/{edition}/{name}": content for name, content in originals.items()}

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(f"{FOLDER}/{name}", date_time=(2000, 1, 1, 0, 0, 0))
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _tree(folder: Path, prefix: str) -> dict[str, bytes]:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        prefix + path.as_posix(): (folder / path).read_bytes()
        for path in paths
        if not any(part.startswith(".") or part == "__pycache__" for part in path.parts)
    }
