"""The helper runs each cell that a value depends on, and no other."""

import pytest
from analysis.chapters import needed, run


@pytest.mark.parametrize(
    ("cells", "kept"),
    [
        (["a = 1", "slow = a", "y = a", "a = 2"], [0, 2]),
        (["def f(): return a", "a = 1", "y = f()"], [0, 1, 2]),
        (["a = {}", "a['k'] = 1", "a.update(j=2)", "print(a)", "y = a"], [0, 1, 2, 4]),
        (["rng = make()", "other = rng.normal()", "y = rng.normal()"], [0, 1, 2]),
        (["x = 1", "def f(x): return x", "y = f(2)"], [1, 2]),
    ],
)
def test_the_cells_that_are_needed(cells, kept):
    assert needed(cells, {"y"}) == [cells[index] for index in kept]


def test_a_name_that_no_cell_sets():
    with pytest.raises(NameError, match="No cell sets misspelt"):
        run(10, "misspelt")


def test_a_real_chapter():
    chapter = run(10, "centred")
    assert len(chapter.centred.coef) == 14
    assert not hasattr(chapter, "gains")
