"""Running a notebook in one process, the kernel, and its tests in another, the judge."""
