"""Puts the course itself into the wheel, where `course init` finds it."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CourseHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # an editable install reads the checkout
            return
        root = Path(self.root)
        for name in [*self.metadata.config["tool"]["course"]["contents"], "pyproject.toml", "requirements.txt"]:
            for path in [root / name, *(root / name).rglob("*")]:
                relative = path.relative_to(root).as_posix()
                if path.is_file() and not self.build_config.path_is_excluded(relative):
                    build_data["force_include"][str(path)] = f"course_tools/_course/{relative}"
