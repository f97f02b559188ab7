"""Grading. A submission moves one way: intake, run (with the repairs in course_lib), store, publish."""
