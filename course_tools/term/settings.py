"""course.toml: the term's dates, weights and rules."""

import math
import tomllib
from datetime import datetime, timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from course_tools.project import CourseError

FILE = "course.toml"
_A_TIME = "a date and time with its offset and without quotes, such as 2027-02-01T23:59:00+01:00"


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class Late(_Table):
    per_day: float = Field(default=0, ge=0, le=1, description="a share of the points from 0 to 1, such as 0.1")
    grace_minutes: float = Field(default=0, ge=0, le=1e6, description="a number of minutes, such as 15")

    def days(self, handed_in: datetime, due: datetime) -> int:
        """The days begun since `due`. A time without a zone is in that of the due date."""
        delay = handed_in.replace(tzinfo=handed_in.tzinfo or due.tzinfo) - due
        return math.ceil(delay / timedelta(days=1)) if delay > timedelta(minutes=self.grace_minutes) else 0


class Rules(_Table):
    due: AwareDatetime | None = Field(default=None, description=_A_TIME)
    weight: float = Field(default=1, ge=0, description="a number of 0 or more, such as 2")
    draft: bool = Field(default=False, description="true or false, without quotes")
    groups: bool = Field(default=True, description="true or false, without quotes")
    extensions: dict[str, AwareDatetime] = Field(
        default={}, description=f'{{ "jdoe" = TIME }}, where TIME is {_A_TIME}'
    )
    excused: list[str] = Field(default=[], description='a list of students, such as ["asmith"]')


class Settings(_Table):
    seed: int | None = Field(default=None, ge=0, description="a whole number, without quotes")
    student_packages: list[str] = Field(default=[], description='a list of packages, such as ["scikit-learn"]')
    late: Late = Field(default=Late(), description="a table that starts with the line [late]")
    assignments: dict[str, Rules] = Field(default={}, description="tables that start with [assignments.NAME]")

    def rules(self, name: str) -> Rules:
        return self.assignments.get(name) or Rules()

    @property
    def drafts(self) -> set[str]:
        return {name for name, rules in self.assignments.items() if rules.draft}


def read(root: Path) -> Settings:
    try:
        settings = Settings.model_validate(tomllib.loads((root / FILE).read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        return Settings()
    except ValidationError as error:
        raise CourseError(_advice(error.errors()[0])) from None
    except UnicodeDecodeError:
        raise CourseError(f"{FILE} is not in UTF-8: save it again with that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise CourseError(f"{FILE} cannot be read: {error}. Mend that line, as in docs/term.md.") from None
    names = [path.name for path in (root / "solutions").glob("[!.]*/")]
    for name in settings.assignments.keys() - names:
        raise CourseError(f"In {FILE}, `assignments.{name}` is no folder in solutions/: {suggest(name, names)}")
    for name, rules in settings.assignments.items():
        if rules.extensions and not rules.due:
            raise CourseError(f"In {FILE}, `assignments.{name}.extensions` has no deadline to extend: add `due`.")
    return settings


def suggest(wrong: str, right: list[str]) -> str:
    close = get_close_matches(wrong, right, 1)
    return f"did you mean `{close[0]}`?" if close else f"remove it, or use one of {', '.join(sorted(right)[:12])}."


def _advice(error: Any) -> str:
    place = [str(part) for part in error["loc"]]
    table: type[_Table]
    table, depth = (Late, 1) if place[0] == "late" else (Rules, 2) if place[0] == "assignments" else (Settings, 0)
    if len(place) <= depth:
        table, depth = Settings, 0
    if error["type"] != "extra_forbidden":
        return f"In {FILE}, `{'.'.join(place)}` must be {table.model_fields[place[depth]].description}."
    homes: dict[type[_Table], str] = {
        Settings: "at the top of the file",
        Late: "under [late]",
        Rules: "under [assignments.NAME]",
    }
    home = next((where for other, where in homes.items() if place[-1] in other.model_fields), None)
    remedy = f"move it to its place {home}." if home else suggest(place[-1], list(table.model_fields))
    return f"In {FILE}, `{'.'.join(place)}` is no setting: {remedy}"
