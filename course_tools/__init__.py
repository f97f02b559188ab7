"""The `course` command: building the site, releasing assignments and grading them."""
