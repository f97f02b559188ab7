"""Grading: nbgrader's converters, with repairs and guards. docs/grading.md has a map of the files."""
