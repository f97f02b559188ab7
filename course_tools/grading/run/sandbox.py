"""The sandbox: Landlock for files, seccomp for the network and other processes. It needs no privilege."""

import ctypes
import errno
import os
import platform
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_SYSTEM = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts /usr/local/share/fonts
    /usr/share/zoneinfo /etc/ld.so.cache /etc/localtime /etc/mime.types /dev/urandom /dev/zero
    /proc /sys/devices/system/cpu /sys/fs/cgroup /sys/kernel/mm/transparent_hugepage
"""
_CAPABILITY_VERSION = 0x20080522
_CREATE_RULESET, _ASK_VERSION = 444, 1


def missing() -> str | None:
    """Why this system has no sandbox, or None if it has one."""
    if sys.platform != "linux":
        return "the sandbox needs Linux"
    # Asked directly, since the library turns every refusal into the same error.
    if ctypes.CDLL(None, use_errno=True).syscall(_CREATE_RULESET, None, 0, _ASK_VERSION) < 0:
        return why_refused(ctypes.get_errno(), platform.release())
    try:
        import landlock  # noqa: F401
        import pyseccomp  # noqa: F401
    except ImportError as error:
        return f"the package {error.name} is missing, so the course needs installing again"
    except RuntimeError:
        return "libseccomp is not installed"
    return None


def why_refused(code: int, release: str) -> str:
    if code == errno.EOPNOTSUPP:
        return "Landlock is switched off: add it to `lsm=` among Linux's boot options"
    if tuple(map(int, re.findall(r"\d+", release)[:2])) < (5, 13):
        return f"Linux {release} has no Landlock, which came with version 5.13"
    if code == errno.ENOSYS:
        return f"Linux {release} was built without Landlock, or a container hides it"
    return f"a container or a security policy forbids Landlock: {os.strerror(code)}"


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
    copies = [Path(__file__).parents[2]]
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


def enter(read: list[Path], listed: list[Path], written: list[Path]) -> None:
    """Confine this process, which must have one thread. It can then write only in the `written` folders."""
    from landlock import FSAccess, Ruleset

    from course_tools.grading.run import syscalls

    # The library reads errno without clearing it first.
    ctypes.set_errno(0)
    rules = Ruleset()
    for path in read:
        if path.exists():
            access = FSAccess.READ_FILE | FSAccess.EXECUTE
            rules.allow(path, rules=access | FSAccess.READ_DIR if path.is_dir() else access)
    rules.allow(*listed, rules=FSAccess.READ_DIR)
    rules.allow(os.devnull, rules=FSAccess.all_file())
    rules.allow(*written, rules=FSAccess.all() & ~(FSAccess.MAKE_CHAR | FSAccess.MAKE_BLOCK))
    rules.apply()
    _drop_capabilities()
    syscalls.restrict()


def _drop_capabilities() -> None:
    """Root could otherwise read the environment of other processes through /proc."""
    header, none = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    if ctypes.CDLL(None, use_errno=True).capset(header, none):
        raise OSError(ctypes.get_errno(), "capset failed")
