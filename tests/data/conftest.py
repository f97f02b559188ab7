import pytest


@pytest.fixture
def data_folder(tmp_path, monkeypatch):
    """An empty data folder, with a name that a careless glob or encoding would trip over."""
    folder = tmp_path / "données [1]"
    monkeypatch.setenv("COURSE_DATA", str(folder))
    return folder
