"""What is known of a person, and the rule by which two such descriptions are the same person."""

import functools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from rapidfuzz import fuzz, process

# Kinds of id that a person has only one of. Moodle gives a new one in each assignment.
_LASTING = ("canvas", "brightspace")
_FILLER = """
    hw homework assignment assignments exercise exercises sheet lab task problem problems set ps pset notebook untitled
    ipynb final draft copy of version v new old my the by for from work answer answers solution solved done completed
    submission submissions submitted download downloads export files class students all late ontime on time mended
    fixed readme index results abgabe abgaben aufgabe linear models
"""
# Words in the name of a file or a folder that say nothing of whose it is.
FILLER = frozenset(_FILLER.split())


@dataclass(frozen=True)
class Person:
    # The name under which they are filed, or would be.
    student: str = ""
    name: str = ""
    # The university's.
    id: str = ""
    username: str = ""
    email: str = ""
    group: str = ""
    # Such as "canvas:1234".
    platform_ids: tuple[str, ...] = ()

    def updated(self, newer: "Person") -> "Person":
        facts = {key: value for key, value in vars(newer).items() if value and key != "student"}
        facts["platform_ids"] = tuple(dict.fromkeys(self.platform_ids + newer.platform_ids))
        return replace(self, **facts)

    def ids_of(self, *kinds: str) -> set[str]:
        return {each for each in self.platform_ids if each.partition(":")[0] in kinds}

    def contradicts(self, other: "Person") -> bool:
        """Whether they cannot be one person, though their names agree."""
        facts = [[each.id.lstrip("0"), each.username, each.email] for each in (self, other)]
        differs = any(one and two and one.casefold() != two.casefold() for one, two in zip(*facts, strict=True))
        return differs or self.has_another_account(other)

    def has_another_account(self, other: "Person") -> bool:
        pairs = [(self.ids_of(kind), other.ids_of(kind)) for kind in _LASTING]
        return any(mine and theirs and not mine & theirs for mine, theirs in pairs)


def words(text: str) -> list[str]:
    """Its runs of letters and of digits, without case and accents."""
    bare = "".join(each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each))
    return re.findall(r"\d+|[^\W\d_]+", bare)


@functools.cache
def spellings(name: str) -> frozenset[str]:
    """A name without blanks, from each of its words on: "Jane Doe" is also "Doe, Jane" and "doejane"."""
    parts = words(name)
    return frozenset("".join(parts[at:] + parts[:at]) for at in range(len(parts)))


class Directory:
    """People, to be found by what is known of them. Where two would fit, nobody is found."""

    def __init__(self, people: Iterable[Person]) -> None:
        self.people = {person.student: person for person in people}
        self._index: dict[str, list[Person]] = defaultdict(list)
        for person in self.people.values():
            for key in {
                *person.platform_ids,
                *self._keys(person),
                *(f"name:{each}" for each in spellings(person.name)),
            }:
                self._index[key].append(person)

    @staticmethod
    def _keys(person: Person) -> list[str]:
        # A spreadsheet may have cost an id its leading zeros.
        logins = [f"login:{each.casefold()}" for each in (person.email, person.username) if each]
        return logins + [f"id:{person.id.lstrip('0').casefold()}"] * bool(person.id)

    def _with(self, keys: Iterable[str]) -> list[Person]:
        return list({person.student: person for key in keys for person in self._index.get(key, ())}.values())

    def sharing_an_id(self, who: Person) -> list[Person]:
        return self._with(who.platform_ids)

    def named(self, name: str) -> list[Person]:
        return self._with(f"name:{each}" for each in spellings(name))

    def find(self, who: Person, by_name: bool = True) -> Person | None:
        """By a platform's id, else by address, user name or the university's id, else by a name that only one has."""
        for found in (self.sharing_an_id(who), *(self._with([key]) for key in self._keys(who))):
            if len(found) == 1 and not found[0].has_another_account(who):
                return found[0]
        named = self.named(who.name)
        # A table's plain "id" may be the platform's. The name must bear that out.
        numbered = self._with(f"id:{each.partition(':')[2]}" for each in who.ids_of(*_LASTING))
        if len(both := [person for person in numbered if _share_a_word(person.name, who.name)]) == 1:
            return both[0]
        return named[0] if by_name and len(named) == 1 and not named[0].contradicts(who) else None

    def find_all(self, people: list[Person]) -> list[Person | None]:
        """For people who are known to differ, so that a name which two of them have proves nothing.

        One with nothing but a `student` came as a file or a folder of that name.
        """
        counts = Counter(spelling for who in people for spelling in spellings(who.name))
        return [
            self.in_file_name(who.student, FILLER)
            if who == Person(who.student)
            else self.find(who, by_name=all(counts[each] == 1 for each in spellings(who.name)))
            for who in people
        ]

    def called(self, text: str) -> Person | None:
        """The person whom an instructor means: by their `student`, user name, address, id or full name."""
        for who in (Person(username=text), Person(id=text), Person(name=text)):
            if found := self.people.get(text) or self.find(who):
                return found
        return None

    @functools.cached_property
    def _by_words(self) -> dict[str, list[tuple[Person, bool]]]:
        index = defaultdict(list)
        for person in self.people.values():
            logins = (person.student, person.username, person.email, person.email.partition("@")[0], person.id)
            keys = {"".join(words(each)) for each in logins} | spellings(person.name)
            for key in keys - {""}:
                # An address or a long number proves more than a word that anybody might use.
                is_sure = key == "".join(words(person.email)) or bool(re.search(r"\d{5}", key))
                index[key].append((person, is_sure))
        return index

    def in_file_name(self, text: str, filler: frozenset[str]) -> Person | None:
        """The person whom a file's or a folder's name gives, if nothing else in it could be part of another name."""
        if text in self.people:
            return self.people[text]
        parts, found = words(text), dict[str, int]()
        for start in range(len(parts)):
            for end in range(start + 1, min(start + 12, len(parts)) + 1):
                key, rest = "".join(parts[start:end]), parts[:start] + parts[end:]
                if set(parts[start:end]) <= filler or (rest and key.isdigit() and len(key) < 3):
                    continue
                for person, is_sure in self._by_words.get(key, ()):
                    own = {*words(f"{person.name} {person.username} {person.student}"), *spellings(person.name)}
                    if is_sure or all(word in filler or word in own or word.isdigit() for word in rest):
                        found[person.student] = max(found.get(person.student, 0), len(key) + _others(person, rest))
        best = [student for student, weight in found.items() if weight == max(found.values())]
        # Namesakes fit equally well, unless the text has an id of one of them too.
        if len(best) == 1 and found.keys() <= {
            best[0],
            *(each.student for each in self.named(self.people[best[0]].name)),
        }:
            return self.people[best[0]]
        return None

    def nearest(self, text: str) -> list[Person]:
        choices = {each.student: " ".join(words(f"{each.name} {each.student}")) for each in self.people.values()}
        found = process.extract(" ".join(words(text)), choices, scorer=fuzz.WRatio, limit=3, score_cutoff=65)
        return [self.people[student] for _, _, student in found]


def _others(person: Person, rest: list[str]) -> int:
    """How much of the rest of a text is this person's id or user name."""
    text = "".join(rest)
    return sum(len(key) for key in {"".join(words(each)) for each in (person.id, person.username)} if key in text)


def _share_a_word(one: str, other: str) -> bool:
    return any(
        len(word) > 1 and word in "".join(words(b)) for a, b in ((one, other), (other, one)) for word in words(a)
    )


def as_folder(student: str) -> str:
    """The name as a folder can have it on every system, and as Formgrader's pages can show it."""
    name = re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*]', "_", student.strip()).encode()[:120].decode(errors="ignore")
    return re.sub(r"^[.~]|^$| $", "_", name)
