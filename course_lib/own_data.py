"""Data of one's own: an assignment in which each student's id picks one of many simulated data sets.

The author writes `hidden/draw.py`, with a number `SETS` and a function `draw(rng)` that returns a table, its truth
and a note for the marker. Students get one file with all the tables, and nothing else of it.
"""

import hashlib
import io
import json
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from course_lib._files import digest
from course_lib.checks import CheckFailed

if TYPE_CHECKING:
    import pandas as pd

SCRIPT, TRUTH = "hidden/draw.py", "hidden/truth.json"
PRACTICE = "practice-"
_SUFFIX, _VERSION = "-data.json", 1
_FOR_PRACTICE = (
    "These are PRACTICE data, which anybody can get. If this assignment counts for a mark, "
    "use the students.zip that your instructor hands out, and not the website's."
)
_last_loaded: list["Drawn"] = []


def key_of(student_id: object) -> str:
    """An id without what people type in different ways: case, blanks, leading zeros and an address's domain.

    >>> key_of(" JDoe@example.edu"), key_of("00 4711"), key_of(4711)
    ('jdoe', '4711', '4711')
    """
    typed = unicodedata.normalize("NFKC", str(student_id)).casefold().partition("@")[0]
    bare = "".join(each for each in typed if unicodedata.category(each)[0] not in "ZC")
    return bare.lstrip("0") or bare[:1]


def _number_of(student_id: object, sets: int) -> int:
    return int(digest(key_of(student_id)), 16) % sets


@dataclass(frozen=True)
class Drawn:
    """One data set. Its `code` follows from the table, and so tells nothing more than that."""

    number: int
    code: str
    table: str
    truth: str
    note: str


class Edition:
    """An assignment's data sets for one seed. Without a seed they are the public ones, for practice."""

    def __init__(self, name: str, script: bytes, seed: int | None = None) -> None:
        self.name, self.is_practice, self._drawn = name, seed is None, dict[int, Drawn]()
        names: dict[str, Any] = {"__name__": "draw"}
        exec(compile(script, f"solutions/{name}/{SCRIPT}", "exec"), names)
        self._draw, self.size = names["draw"], names["SETS"]
        if not isinstance(self.size, int) or not 1 <= self.size <= 1000:
            raise ValueError("SETS must be a whole number from 1 to 1000")
        # One way, and slow on purpose: a guess at the seed can be tried against the tables.
        self._key = hashlib.pbkdf2_hmac("sha256", str(seed).encode(), name.encode(), 1 if seed is None else 200_000)

    def __getitem__(self, number: int) -> Drawn:
        if number not in self._drawn:
            # NumPy keeps the streams of both classes fixed. The default Mersenne Twister's state, and with it the
            # truth, could be solved for from a table.
            table, truth, note = self._draw(
                np.random.RandomState(np.random.Philox(key=int(digest(self._key, number), 16)))
            )
            text = table.to_csv(index=False, lineterminator="\n")
            code = PRACTICE * self.is_practice + digest(text)[:6]
            self._drawn[number] = Drawn(number, code, text, json.dumps(truth), str(note))
        return self._drawn[number]

    def of(self, student_id: object) -> Drawn:
        return self[_number_of(student_id, self.size)]

    def files(self, only: Drawn | None = None) -> dict[str, bytes]:
        """What students get: all the tables, or this one alone."""
        chosen = [only] if only else [self[number] for number in range(self.size)]
        sets = {each.number: {"code": each.code, "table": each.table} for each in chosen}
        return {self.name + _SUFFIX: json.dumps({"version": _VERSION, "size": self.size, "sets": sets}).encode()}


def _mine(path: Path, student_id: object) -> dict[str, str]:
    if not path.is_file() and Path(SCRIPT).is_file() and not Path(TRUTH).is_file():
        # The author is running the solution.
        _last_loaded[:] = [Edition(path.name.removesuffix(_SUFFIX), Path(SCRIPT).read_bytes()).of(student_id)]
        return vars(_last_loaded[0])
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > _VERSION:
            raise CheckFailed(f"{path} needs a later release of the course: unzip all of the newest students.zip.")
        return dict(stored["sets"][str(_number_of(student_id, stored["size"]))])
    except (OSError, ValueError, KeyError, TypeError):
        raise CheckFailed(
            f"Your data are not in {path}, which must lie beside this notebook. "
            f"`python start.py restore {path}` brings it back."
        ) from None


def load(file: str, student_id: object, code: str, quiet: bool = False) -> "pd.DataFrame":
    """The table that this id picks from the file `NAME-data.json`.

    `code` must be that table's, so that the notebook records which data it is about.
    """
    if not key_of(student_id):
        raise CheckFailed("Type your id between the quotes of STUDENT_ID, and run that cell and this one again.")
    mine, code = _mine(Path(file), student_id), str(code).strip().lower()
    is_practice, line = mine["code"].startswith(PRACTICE), f'DATA_CODE = "{mine["code"]}"'
    if not code:
        raise CheckFailed(
            "One more step: DATA_CODE is still empty.",
            f"Write {line} under your id, and run that cell and this one again." + f"\n{_FOR_PRACTICE}" * is_practice,
        )
    if code != mine["code"]:
        if is_practice and not code.startswith(PRACTICE):
            why = "This is the practice kit, and your code is not. Unzip your instructor's students.zip again."
        elif code.startswith(PRACTICE) and not is_practice:
            why = f"Your code is from the practice kit. Write {line}, and analyse your own data afresh."
        else:
            why = (
                f"If you have changed your id or your kit, change it back. Otherwise write {line}, "
                "and check your answers against these data."
            )
        raise CheckFailed("DATA_CODE is not the code of the data that your id picks in this kit.", why)
    if not quiet:
        print(f"Simulated data set {mine['code']}, for {student_id}." + f"\n{_FOR_PRACTICE}" * is_practice)
    import pandas as pd  # Every `course grade` imports this module, and few need pandas.

    return pd.read_csv(io.StringIO(mine["table"]))


def truth() -> Any:
    """In a hidden test, the truth of the data set of the student who is being graded."""
    found = json.loads(_last_loaded[0].truth if _last_loaded else Path(TRUTH).read_bytes())
    if found is None:
        raise CheckFailed("STUDENT_ID and DATA_CODE do not name a data set of this course.")
    return found
