"""Repair a notebook, run it and score it. The grader and a student's own check both do that with this code."""
