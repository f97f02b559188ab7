"""Gradescope: *Export Submissions*, whose folders have only numbers. A YAML file says whose they are."""

from contextlib import suppress
from datetime import datetime
from pathlib import PurePosixPath

from course_tools.term.person import Person
from course_tools.term.platforms.common import Download, HandIn, Placed


def place(download: Download, paths: dict[int, PurePosixPath]) -> dict[int, Placed]:
    placed = {}
    for index, top in ((at, path.parent) for at, path in paths.items() if path.name == "submission_metadata.yml"):
        hand_ins = _read(download.read(index))
        for at, path in paths.items():
            if path.is_relative_to(top) and (parts := path.relative_to(top).parts)[0] in hand_ins:
                placed[at] = Placed(hand_ins[parts[0]], PurePosixPath(*parts[1:] or parts))
    return placed


def _read(content: bytes) -> dict[str, HandIn]:
    import yaml

    hand_ins = {}
    with suppress(yaml.YAMLError, AttributeError):
        # Every value as text, so that an id keeps its zeros.
        for folder, facts in yaml.load(content, yaml.BaseLoader).items():
            with suppress(KeyError, IndexError, TypeError, ValueError):
                first, time = facts[":submitters"][0], None
                name, number, email = (first.get(key, "") for key in (":name", ":sid", ":email"))
                with suppress(KeyError, ValueError):
                    time = datetime.fromisoformat(
                        facts[":created_at"].replace(" Z", "Z").replace(" -", "-").replace(" +", "+")
                    )
                who = Person(email.partition("@")[0] or name, name, number, email=email)
                hand_ins[folder] = HandIn(who, "Gradescope", folder.zfill(40), time)
    return hand_ins
