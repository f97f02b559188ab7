"""The one way to write a file, to fingerprint content, and to tell litter from files that a person made.

It uses only the standard library, since the students' launcher needs it before anything is installed.
"""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePath

_LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")


def digest(*parts: object) -> str:
    """A short fingerprint of bytes and of anything that JSON can hold. Gradebooks store these."""
    total = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
        total.update(hashlib.sha256(data).digest())
    return total.hexdigest()[:32]


def is_litter(path: PurePath, but: str = "") -> bool:
    """Whether a system or a tool made the file at this relative path."""
    return any(part != but and (part in _LITTER or part.startswith((".", "~$"))) for part in path.parts)


def read_tree(folder: Path) -> dict[str, bytes]:
    """The content of each file under a folder, litter aside, by its relative path."""
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {name.as_posix(): (folder / name).read_bytes() for name in names if not is_litter(name)}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name to write to. What is there takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(path.parent, f".partial-{os.getpid()}-{secrets.token_hex(4)}")
    try:
        yield partial
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def write(path: Path, content: bytes) -> None:
    """Write all of the content or none of it, and leave a file alone that already holds it."""
    if not holds(path, content):
        with replacing(path) as partial:
            partial.write_bytes(content)


def write_all(files: Mapping[Path, bytes]) -> None:
    """Like `write`, but no file changes until all are on the disk."""
    with ExitStack() as stack:
        for path, content in files.items():
            if not holds(path, content):
                stack.enter_context(replacing(path)).write_bytes(content)
