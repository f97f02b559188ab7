"""Marking plots and written answers, in the browser."""
