"""Scoring the submissions whose grades are out of date, side by side and in the sandbox."""
