"""A chapter's problems in its notebook. The kernel does the marking, so no script or extension is needed."""

import base64
import gzip
import json
import re
from typing import Any

from course_lib.figures.markup import Display, styled

# Of what `pack` writes, which readers keep in their notebooks. The site's problems.js reads it too.
VERSION = 1
LETTERS = "ABCDEF"
_NUMBER = re.compile(r"(?P<sign>[-+]?)\$?(?P<digits>[\d.,]*\d[\d.,]*)(?P<power>e[-+]?\d+)?(?P<rest>.*)", re.ASCII)


def pack(problems: list[list[dict[str, Any]]]) -> str:
    """Each problem's variants, in a form that gives no answer away at a glance."""
    data = json.dumps({"version": VERSION, "problems": problems}, separators=(",", ":"))
    return base64.b64encode(gzip.compress(data.encode(), mtime=0)).decode()


def readings(typed: str, unit: str = "") -> list[float]:
    """What a typed number may mean. The site's problems.js follows the same rules.

    >>> readings("−2,5"), readings("1.234,5"), readings("1,234"), readings("12 %", "%"), readings("1/2")
    ([-2.5], [1234.5], [1.234, 1234.0], [12.0], [])
    """

    def bare(text: str) -> str:
        return re.sub(r"[\s'’]", "", re.sub("[−–]", "-", text.lower()))

    match = _NUMBER.fullmatch(bare(typed))
    if not match or match["rest"] not in ("", bare(unit)):
        return []
    digits, found = match["digits"], []
    if re.fullmatch(r"\d*[.,]?\d*", digits):
        found.append(digits.replace(",", "."))
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", digits):
        found.append(digits.replace(",", ""))
    if re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+(,\d*|\.\d{3})", digits):
        found.append(digits.replace(".", "").replace(",", "."))
    return [float(match["sign"] + each + (match["power"] or "")) for each in found]


def judge(variant: dict[str, Any], answer: str) -> tuple[str, str]:
    """The outcome ("right", "wrong", "compare" or "unread"), and what to say of it."""
    if variant["kind"] == "written":
        return "compare", variant["otherwise"]
    if variant["kind"] == "choice":
        letter = answer.strip(" ().").upper()
        for known, (_, outcome, words) in zip(LETTERS, variant["choices"], strict=False):
            if letter == known:
                return outcome, words
        return "unread", f"Answer with one letter, from A to {LETTERS[len(variant['choices']) - 1]}."
    values = readings(answer, variant["unit"])
    for low, high, outcome, words in variant["ranges"]:
        if any(low <= value <= high for value in values):
            return outcome, words
    return ("wrong", variant["otherwise"]) if values else ("unread", variant["unread"])


class Problems:
    """The problems that `course build` packed into a notebook."""

    def __init__(self, packed: str) -> None:
        stored = json.loads(gzip.decompress(base64.b64decode(packed)))
        if stored["version"] > VERSION:
            raise ValueError("This notebook is from a later release of the course: upgrade course_lib.")
        self._problems: list[list[dict[str, Any]]] = stored["problems"]

    def ask(self, number: int, *, variant: int = 1, answer: object = "", solution: bool = False) -> Display:
        """Show a variant of a problem, and mark the answer if there is one. The solution is shown only after a try."""
        if not isinstance(number, int) or not 1 <= number <= len(self._problems):
            raise ValueError(f"There is no problem {number!r}: they run from 1 to {len(self._problems)}.")
        variants = self._problems[number - 1]
        if not isinstance(variant, int) or not 1 <= variant <= len(variants):
            raise ValueError(f"There is no variant {variant!r}: they run from 1 to {len(variants)}.")
        shown, typed = variants[variant - 1], "" if answer is None else str(answer).strip()
        body = shown["question"]
        for letter, (text, *_) in zip(LETTERS, shown.get("choices", ()), strict=False):
            body += f'<p class="course-option"><strong>{letter}.</strong> {text}</p>'
        what = {"number": "your number", "choice": "a letter", "written": "a few sentences"}[shown["kind"]]
        outcome, words = judge(shown, typed) if typed else ("unread", "")
        if words:
            body += f'<p class="course-verdict course-{outcome}">{words}</p>'
        if outcome == "unread":
            step = f"Type {what} between the quotes after <code>answer=</code>, and run the cell again."
            step += " The solution opens once you have tried." * solution
        elif outcome == "wrong" and not solution:
            step = "Try again, or add <code>solution=True</code> to see how it is done."
        else:
            body += f'<div class="course-worked">{shown["solution"]}</div>'
            step = f"For another, empty the answer and set <code>variant={variant % len(variants) + 1}</code>."
        body += f'<p class="course-step">Variant {variant} of {len(variants)}. {step}</p>'
        # These classes keep JupyterLab from taking the text between two prices for maths.
        html = f'<div class="course-problem tex2jax_ignore mathjax_ignore">{body}</div>'
        return Display(styled(html, "problem"), f"Problem {number}, variant {variant}")
