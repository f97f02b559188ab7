"""The typed results of usual mistakes: each can be reached, and by no right answer."""

import ast
from itertools import combinations

import numpy as np
import pytest
from assignments import notebooks

from course_lib import checks
from course_lib.checks import compare


def examples(source):
    """For each example of a visible check: its mistakes as (result, hint), its right result, and its tolerances."""
    options, mistakes = checks.question.__kwdefaults__, []
    calls = [node for node in ast.walk(ast.parse(notebooks.visible(source))) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda node: node.lineno):
        typed = (eval(ast.unparse(node), {"np": np}) for node in call.args[1:])
        match ast.unparse(call.func):
            case "checks.question":
                options = options | {each.arg: ast.literal_eval(each.value) for each in call.keywords}
            case "check.mistake":
                mistakes.append(tuple(typed))
            case "check.equal" if mistakes:
                yield mistakes, next(typed), (options["rtol"], options["atol"])
                mistakes = []
    assert not mistakes


def covers(pattern, result, rtol, atol):
    """At twice the tolerance, since a student's numbers may be off by it too. An open entry is like no other."""
    if isinstance(result, list | tuple) and ... in result:
        pairs = zip(pattern, result, strict=True)
        is_as_long = isinstance(pattern, list | tuple) and len(pattern) == len(result)
        return is_as_long and all(a is ... or (b is not ... and covers(a, b, rtol, atol)) for a, b in pairs)
    return compare.resembles(result, pattern, 2 * rtol, 2 * atol)


def clashes(source):
    for mistakes, right, tolerances in examples(source):
        yield from ((hint, "right") for wrong, hint in mistakes if covers(wrong, right, *tolerances))
        for (first, hint), (second, shadowed) in combinations(mistakes, 2):
            if hint != shadowed and covers(first, second, *tolerances):
                yield hint, shadowed


@pytest.mark.parametrize("name", notebooks.SPECIFIED)
def test_no_mistake_resembles_the_right_result_or_shadows_another(name):
    tests = [notebooks.cells(name)[f"{question}-test"] for question in notebooks.questions(name)]
    assert [clash for test in tests for clash in clashes(test)] == []
    seen = sum(len(mistakes) for test in tests for mistakes, *_ in examples(test))
    assert seen == "".join(tests).count("check.mistake(") > 0


def test_a_clash_is_found():
    source = """
check.mistake(got, [1, 2], "a"); check.mistake(got, [..., 2], "b"); check.mistake(got, [7, 2.0003], "c")
check.mistake(got, [..., 2], "d"); check.mistake(got, [5, ...], "e"); check.equal(got, [5, 6])"""
    assert list(clashes(source)) == [("e", "right"), ("b", "c"), ("b", "d")]
