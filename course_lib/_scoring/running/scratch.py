"""The folders that submitted code writes in."""

import contextlib
import os
import shutil
from pathlib import Path

# Every entry counts for at least a block, so that countless empty files reach the limit too.
_BLOCK = 16_384


def size_of(folder: Path, enough: int) -> int:
    """The bytes under `folder`, or `enough` if there are more or if it hides some."""
    total, pending = 0, [os.fspath(folder)]
    while pending:
        try:
            for entry in os.scandir(pending.pop()):
                with contextlib.suppress(FileNotFoundError):
                    total += max(entry.stat(follow_symlinks=False).st_size, _BLOCK)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                if total >= enough:
                    return enough
        except FileNotFoundError:
            continue
        except OSError:
            return enough
    return total


def remove_tree(folder: Path) -> None:
    """Remove a folder, even if it holds folders that were made without the right to enter them."""
    for parent, folders, _ in os.walk(folder):
        for path in (Path(parent, name) for name in folders):
            with contextlib.suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
