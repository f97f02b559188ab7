"""The system calls that submitted code may make. Landlock guards the files; this guards the rest.

It is a list of what is allowed, so a call that a later Linux adds is refused.
"""

import errno
import os
import socket

import pyseccomp as seccomp
from pyseccomp import EQ, MASKED_EQ, Arg

# Each acts on the process itself, on what it has open, or on a path that Landlock checks.
_ALLOWED = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek sendfile copy_file_range
    close close_range dup dup2 dup3 pipe pipe2 flock fsync fdatasync ftruncate fadvise64 creat
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir umask mkdir mkdirat rmdir unlink unlinkat
    rename renameat renameat2 link linkat symlink symlinkat
    brk mmap munmap mremap mprotect madvise mincore msync mbind get_mempolicy membarrier
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity getcpu
    sched_getparam sched_getscheduler sched_get_priority_max sched_get_priority_min getpriority
    fork vfork execve exit exit_group wait4 waitid
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack
    restart_syscall pause alarm getitimer setitimer nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit sysinfo uname getrandom
    getpid getppid gettid getpgrp getpgid getsid getuid geteuid getgid getegid getgroups getresuid getresgid
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
    eventfd eventfd2 timerfd_create timerfd_settime timerfd_gettime
    getsockname getpeername getsockopt setsockopt shutdown
    sendto recvfrom sendmsg recvmsg
"""
# Reported as done, but not done. Landlock cannot keep the first kind inside a folder, and `shutil.copy`
# needs them to succeed. The last two would take a process out of the group that is killed at the end.
_IGNORED = "chmod fchmod fchmodat utime utimes utimensat setsid setpgid"
# Refused with an error that says so. Whatever is in no list seems not to exist, and libraries fall back.
_REFUSED = "socket connect truncate ptrace tkill setrlimit"

_NEW_NAMESPACES = 0x7E020000
_F_SETOWN, _F_SETSIG, _F_SETOWN_EX = 8, 10, 15
_PR_SET_NAME, _PR_GET_NAME = 15, 16


def restrict() -> None:
    """Confine this thread and all that it starts, for good."""
    import fcntl
    import termios

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    refuse = seccomp.ERRNO(errno.EPERM)

    def add(action: int, names: str, *conditions: Arg) -> None:
        for name in names.split():
            # An older libseccomp does not know the newest calls, which then stay refused.
            if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) != -1:
                rules.add_rule(action, name, *conditions)

    add(seccomp.ALLOW, _ALLOWED)
    add(seccomp.ERRNO(0), _IGNORED)
    add(refuse, _REFUSED)
    add(seccomp.ALLOW, "clone", Arg(0, MASKED_EQ, _NEW_NAMESPACES, 0))
    add(seccomp.ALLOW, "prlimit64", Arg(2, EQ, 0))
    for option in (_PR_SET_NAME, _PR_GET_NAME):
        add(seccomp.ALLOW, "prctl", Arg(0, EQ, option))

    signals = "kill tgkill"
    add(seccomp.ALLOW, signals, Arg(0, EQ, os.getpid()))
    add(refuse, signals, Arg(0, seccomp.NE, os.getpid()))
    # The commands left out would have Linux send a signal for us, or stall others who open a file.
    for command in {*range(17), fcntl.F_DUPFD_CLOEXEC} - {_F_SETOWN, _F_SETSIG, _F_SETOWN_EX}:
        add(seccomp.ALLOW, "fcntl", Arg(1, EQ, command))
    for name in ("TCGETS", "TIOCGWINSZ", "FIONBIO", "FIONREAD", "FIOCLEX", "FIONCLEX"):
        add(seccomp.ALLOW, "ioctl", Arg(1, EQ, getattr(termios, name)))

    # asyncio needs a pair of sockets, which reach nobody else.
    add(seccomp.ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM))

    # Before Linux 6.2, Landlock lets O_TRUNC empty a file that is opened only for reading.
    for name, flags in (("open", 1), ("openat", 2)):
        add(seccomp.ALLOW, name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            add(seccomp.ALLOW, name, Arg(flags, MASKED_EQ, os.O_ACCMODE, mode))
    rules.load()
