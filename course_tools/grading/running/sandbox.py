"""The sandbox: Landlock for files, seccomp for the network and other processes. It needs no privilege."""

import ctypes
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import course_tools

_SYSTEM = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts /usr/local/share/fonts
    /usr/share/zoneinfo /etc/ld.so.cache /etc/localtime /etc/mime.types /dev/urandom /dev/zero
    /proc /sys/devices/system/cpu /sys/fs/cgroup /sys/kernel/mm/transparent_hugepage
"""
_CAPABILITY_VERSION = 0x20080522


def missing() -> str | None:
    """Why this system has no sandbox, or None if it has one."""
    if sys.platform != "linux":
        return "the sandbox needs Linux"
    import landlock

    try:
        # The library reads errno without clearing it first.
        ctypes.set_errno(0)
        landlock.landlock_abi_version()
    except (OSError, ValueError):
        return "this Linux has no Landlock, which came with version 5.13"
    try:
        import pyseccomp  # noqa: F401
    except RuntimeError:
        return "libseccomp is not installed"
    return None


def readable(private: list[Path]) -> tuple[list[Path], list[Path]]:
    """What submitted code may read, and the folders that it may only list.

    That is Python, its packages and the system's libraries, less the `private` paths wherever they lie.
    A folder that is named here stays readable inside a private one, as .venv does inside the course.
    """
    import course_lib

    python = [Path(sysconfig.get_path("stdlib")), *map(Path, site.getsitepackages())]
    python += [Path(entry) for entry in sys.path if entry.endswith("-packages")]
    for prefix in map(Path, {sys.prefix, sys.base_prefix}):
        python += [prefix / "lib", prefix / "pyvenv.cfg"]
    wanted = {Path(sys.executable), Path(course_lib.__file__).parent, *python, *map(Path, _SYSTEM.split())}
    wanted = {path.resolve() for path in wanted if os.access(path, os.R_OK)}

    # The wheel keeps the solutions in course_tools, and another Python may have a copy of its own.
    copies = [Path(course_tools.__file__).parent]
    for path in wanted:
        if path.is_dir() and path.parts[1] not in ("proc", "sys"):
            copies += [*path.glob("course_tools"), *path.glob("python*/*-packages/course_tools")]
    hidden = {path.resolve() for path in (*private, *copies)}
    around = {parent for path in hidden for parent in path.parents}
    listed = []

    def without_hidden(path: Path) -> Iterator[Path]:
        # Landlock can only allow, so a folder with something to hide is allowed entry by entry.
        if path in around:
            listed.append(path)
            for entry in path.iterdir():
                if not entry.is_symlink():
                    yield from without_hidden(entry)
        elif path not in hidden:
            yield path

    return [entry for path in wanted for entry in without_hidden(path)], listed


def enter(read: list[Path], listed: list[Path], home: Path, sockets: Path) -> None:
    """Confine this process, which must have one thread. It can then write only under `home`."""
    from landlock import FSAccess, Ruleset

    from course_tools.grading.running import syscalls

    ctypes.set_errno(0)
    rules = Ruleset()
    for path in read:
        if path.exists():
            access = FSAccess.READ_FILE | FSAccess.EXECUTE
            rules.allow(path, rules=access | FSAccess.READ_DIR if path.is_dir() else access)
    rules.allow(*listed, rules=FSAccess.READ_DIR)
    rules.allow(os.devnull, rules=FSAccess.all_file())
    rules.allow(home, rules=FSAccess.all() & ~(FSAccess.MAKE_CHAR | FSAccess.MAKE_BLOCK))
    # The grader connects to what lies here, so nothing may be swapped for a link to another socket.
    rules.allow(sockets, rules=FSAccess.MAKE_SOCK | FSAccess.READ_FILE)
    rules.apply()
    _drop_capabilities()
    syscalls.restrict()


def _drop_capabilities() -> None:
    """Root could otherwise read the environment of other processes through /proc."""
    header, none = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    if ctypes.CDLL(None, use_errno=True).capset(header, none):
        raise OSError(ctypes.get_errno(), "capset failed")
