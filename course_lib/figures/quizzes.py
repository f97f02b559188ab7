"""Multiple-choice questions in which every choice explains itself."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from course_lib.figures.markup import Display, inline, styled


@dataclass(frozen=True)
class Question:
    """A question, its right choice with the reason, and each wrong choice with what is wrong about it."""

    text: str
    right: tuple[str, str]
    wrong: Mapping[str, str]

    def __post_init__(self) -> None:
        if not self.wrong or self.right[0] in self.wrong:
            raise ValueError(f"The question {self.text!r} needs wrong choices that differ from the right one.")
        if not all(why.strip() for why in (self.right[1], *self.wrong.values())):
            raise ValueError(f"Every choice of the question {self.text!r} needs an explanation.")


def _question(question: Question) -> str:
    choices = [(*question.right, "right", "Right.")]
    choices += [(choice, why, "wrong", "Not quite.") for choice, why in question.wrong.items()]
    # Shuffled, so that position gives nothing away, yet the same in every build.
    choices.sort(key=lambda choice: hashlib.sha256((question.text + choice[0]).encode()).digest())
    items = "".join(
        f'<details class="{kind}"><summary><span>{inline(choice)}</span></summary>'
        f"<p><strong>{verdict}</strong> {inline(why)}</p></details>"
        for choice, why, kind, verdict in choices
    )
    return f"<li><p>{inline(question.text)}</p>{items}</li>"


def quiz(*questions: Question) -> Display:
    """Questions to answer in the page. Their texts may hold code in backticks, and maths between dollars."""
    # These keep JupyterLab from taking the keys that open a choice, and the focus with them.
    keys = 'data-lm-suppress-shortcuts="true" onkeydown="event.ctrlKey || event.metaKey || event.stopPropagation()"'
    body = f'<ol class="course-quiz" {keys}>{"".join(map(_question, questions))}</ol>'
    return Display(styled(body, "quiz"), f"Quiz of {len(questions)} questions")
