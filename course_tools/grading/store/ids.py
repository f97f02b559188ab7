"""Whether the id by which a notebook picks its data set is its author's."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping

from course_tools.term.people import People


class TypedIds:
    """`typed` has the id in each hand-in. `unit_of` gives the person or group that a student's work counts for."""

    def __init__(self, people: People, typed: Mapping[str, str], unit_of: Callable[[str], Hashable]) -> None:
        # It imports pandas, which the results of other assignments do not need.
        from course_lib.own_data import key_of

        self._typed, self._unit_of, self._has_roster = typed, unit_of, bool(people.roster.people)
        self._keys = {filed: key_of(text) for filed, text in typed.items()}
        self._owners: dict[str, set[str]] = defaultdict(set)
        self._users: dict[str, set[str]] = defaultdict(set)
        for person in (*people.roster.people.values(), *people.filed.values()):
            # With a roster, a folder's name proves nothing: students choose the names of their files.
            names = [person.student] * (person.student in people.roster.people or not self._has_roster)
            for fact in filter(None, (*names, person.id, person.username, person.email)):
                self._owners[key_of(fact)].add(person.student)
        for filed, key in self._keys.items():
            self._users[key].add(filed)

    def verdict(self, filed: str) -> tuple[list[str], list[str]]:
        """Why a person must look, and what else is worth knowing."""
        typed, key, unit = self._typed[filed], self._keys[filed], self._unit_of(filed)
        owners = self._owners[key]
        if unit in map(self._unit_of, owners):
            return [], []
        if owners:
            return [f"The data were picked with another student's id: {typed!r} is {_listed(owners)}."], []
        if others := {each for each in self._users[key] if self._unit_of(each) != unit}:
            return [f"The data were picked with an id that others used too: {typed!r}, as did {_listed(others)}."], []
        if self._has_roster:
            return [
                f"The data were picked with an id that the roster does not have: {typed!r}. "
                "If it is theirs, add it to their row of roster.csv."
            ], []
        return [], [f"Without a roster, nothing shows that the id {typed!r} is theirs."]


def _listed(students: set[str]) -> str:
    return ", ".join(sorted(students)[:3]) + f" and {len(students) - 3} more" * (len(students) > 3)
