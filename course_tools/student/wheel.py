"""The installed course_lib as a wheel of its own, for any Python that is not the kit's."""

import base64
import functools
import hashlib
import io
import tomllib
import zipfile
from collections.abc import Mapping
from pathlib import Path

from packaging.requirements import Requirement

import course_lib
from course_lib._files import read_tree
from course_tools.project import SHIPPED

PYPROJECT = tomllib.loads((SHIPPED / "pyproject.toml").read_text(encoding="utf-8"))


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name, date_time=(2000, 1, 1, 0, 0, 0))
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def library() -> dict[str, bytes]:
    return {f"course_lib/{name}": content for name, content in read_tree(Path(course_lib.__file__).parent).items()}


def name() -> str:
    return f"course_lib-{PYPROJECT['project']['version']}-py3-none-any.whl"


@functools.cache
def build() -> bytes:
    """It is written here, and not by a build tool, since an instructor's installation has no source tree."""
    project, wanted = PYPROJECT["project"], PYPROJECT["tool"]["course"]["library-packages"]
    fields = [
        "Metadata-Version: 2.4",
        "Name: course-lib",
        f"Version: {project['version']}",
        "Summary: The fitting library, data and checks of the course on linear models",
        "License-File: LICENSE.md",
        f"Requires-Python: {project['requires-python']}",
        *(f"Requires-Dist: {each}" for each in project["dependencies"] if Requirement(each).name in wanted),
    ]
    about = f"course_lib-{project['version']}.dist-info"
    files = library() | {
        f"{about}/licenses/LICENSE.md": (SHIPPED / "LICENSE.md").read_bytes(),
        f"{about}/METADATA": "".join(f"{field}\n" for field in fields).encode(),
        f"{about}/WHEEL": b"Wheel-Version: 1.0\nGenerator: course\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = "".join(
        f"{file},sha256={base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip('=')},{len(content)}\n"
        for file, content in files.items()
    )
    return zipped(files | {f"{about}/RECORD": f"{record}{about}/RECORD,,\n".encode()})
