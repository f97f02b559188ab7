"""Small things that grading does with files."""

import hashlib
import json
from pathlib import Path

from course_tools.project import CourseError


def digest(*parts: object) -> str:
    """A short fingerprint of bytes and of anything that JSON can hold."""
    total = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
        total.update(hashlib.sha256(data).digest())
    return total.hexdigest()[:32]


def write(path: Path, content: bytes) -> None:
    """Write all of the content or none of it, and leave a file alone that already holds it."""
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(".partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except PermissionError:
        raise CourseError(f"Cannot write {path}: close any program that has it open, and try again.") from None
