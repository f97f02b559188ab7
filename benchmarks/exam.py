"""What the problem bank costs: its check, its share of a build and of a page, and 30 versions of an exam.

Each step runs as a user would run it, in a new process and a new copy of the course, on one core.

    python benchmarks/exam.py [check] [build] [exam]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from course_tools import instructor_copy

COURSE = "from course_tools.cli import main; main()"
# The step that the bank adds to `course build`. A second run finds it all in the cache.
BUILD = """
from pathlib import Path
from course_tools.site import pages, problems
bank = problems.gather(Path(), pages.read_contents(Path()).pages, Path("_build"))
for place in ("site", "notebook"):
    sizes = sorted(len(drawn[place]) / 1000 for drawn in bank.values())
    print(f"{place}: a chapter's problems take {sizes[len(sizes) // 2]:.0f} kB at the median, {sizes[-1]:.0f} at most")
print(sum(len(drawn["problems"]) for drawn in bank.values()), "problems in", len(bank), "chapters")
"""
STEPS = {
    "check": {"100 seeds of every problem": [COURSE, "exam", "--check"]},
    "build": {"Drawing for the site and the notebooks": [BUILD], "The same, from the cache": [BUILD]},
    "exam": {"30 versions of 12 questions": [COURSE, "exam", "--versions", "30"]},
}


def main() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        instructor_copy.write(root := Path(folder, "course"))
        for step in sys.argv[1:] or STEPS:
            for name, arguments in STEPS[step].items():
                start = time.perf_counter()
                run = subprocess.run([sys.executable, "-c", *arguments], cwd=root, capture_output=True, text=True)
                if run.returncode:
                    sys.exit(run.stderr)
                print(f"{name}: {time.perf_counter() - start:.1f} s", flush=True)
            if step == "build":
                print(run.stdout, end="")


if __name__ == "__main__":
    main()
