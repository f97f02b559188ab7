"""What a student is given: the notebooks of work/, and students.zip around them."""

import hashlib
from pathlib import Path

from course_lib._files import read_tree
from course_lib._scoring.cells import CHAPTER_LINK
from course_tools.project import CourseError
from course_tools.site.published import with_start
from course_tools.student import requirements, wheel
from course_tools.student.exercises import Release
from course_tools.student.launcher.commands import ORIGINALS
from course_tools.student.launcher.workspace import FILES

FOLDER = "linear-models"
HERE = Path(__file__).parent


def originals_of(chapters: dict[str, bytes], release: Release) -> dict[str, bytes]:
    """These chapters, these assignments and their files, as a Workspace takes them."""
    refuse_clashes(release)
    found = {f"chapters/{name}": with_start(content) for name, content in chapters.items()}

    def linked(content: bytes) -> bytes:
        """A link to a chapter that the instructor has dropped becomes plain words."""
        return CHAPTER_LINK.sub(
            lambda link: link[0] if f"chapters/{link[2]}.ipynb" in found else link[1], content.decode()
        ).encode()

    for name, files in release.items():
        found |= {f"{FILES}/{name}/{file}": content for file, content in files.items()}
        found[f"assignments/{name}.ipynb"] = with_start(linked(found.pop(f"{FILES}/{name}/{name}.ipynb")))
    return found


def refuse_clashes(release: Release) -> None:
    """Students have all the assignments and their files in one folder."""
    first: dict[str, tuple[str, bytes]] = {}
    for name, files in release.items():
        for file, content in files.items():
            other, theirs = first.setdefault(file.casefold(), (name, content))
            if theirs != content:
                raise CourseError(
                    f"{other} and {name} each have another {file}, and students get both in one folder: "
                    f"rename one, as in {name}-{Path(file).name}."
                )


def students_zip(root: Path, chapters: dict[str, bytes], release: Release) -> bytes:
    """The archive. The same course gives the same bytes."""
    originals = originals_of(chapters, release)
    trees = {"": HERE / "kit", "launcher/": HERE / "launcher"}
    files = {prefix + name: content for prefix, folder in trees.items() for name, content in read_tree(folder).items()}
    files |= wheel.library() | {wheel.name(): wheel.build()} | requirements.files(root)
    # Each edition keeps its notebooks in a folder of its own. So a newer zip overwrites no notebook at all,
    # not even one that a student opened there by mistake and worked in.
    edition = hashlib.sha256(repr(sorted((files | originals).items())).encode()).hexdigest()[:8]
    files[ORIGINALS] = f"originals/{edition}\n".encode()
    files |= {f"originals/{edition}/{name}": content for name, content in originals.items()}
    return wheel.zipped({f"{FOLDER}/{name}": content for name, content in sorted(files.items())})
