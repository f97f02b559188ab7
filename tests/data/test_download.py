import hashlib
import io
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from course_lib import datasets
from course_lib.datasets import download
from course_lib.datasets.shipped import FILES
from course_tools.cli import app
from course_tools.project import CourseError

TRIPS = (FILES / "taxi_sample.parquet").read_bytes()
OTHER_TABLE = datasets.wine().to_parquet()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, body, length = self.server.answers.get(self.path, (403, b"", 0))
        if status is None:
            return
        self.send_response(status)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(data_folder, monkeypatch):
    """A loopback server in the place of both real addresses."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        server.answers = {"/car": (200, OTHER_TABLE, len(OTHER_TABLE)), "/2018-01": (200, TRIPS, len(TRIPS))}
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "CAR_URL", address + "/car")
        monkeypatch.setattr(download, "TAXI_URL", address + "/{month}")
        monkeypatch.setattr(download, "CAR_SHA256", hashlib.sha256(OTHER_TABLE).hexdigest())
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def course_data(*names):
    return CliRunner().invoke(app, ["data", *names], catch_exceptions=False)


def test_the_default_fetches_both_files_once_with_progress(server, data_folder):
    assert "100%" in course_data().stderr
    assert datasets.taxi_month().read_bytes() == TRIPS
    assert len(datasets.car()) == 25
    assert len(list(data_folder.iterdir())) == 2
    assert course_data().stdout.count("already") == 2
    assert server.asked == ["/car", "/2018-01"]


def test_a_month_that_was_issued_again_is_accepted_with_its_columns_of_no_type(server):
    again = io.BytesIO()
    pq.write_table(pq.read_table(io.BytesIO(TRIPS))[:100].append_column("new_fee", pa.nulls(100)), again)
    server.answers["/2018-01"] = (200, again.getvalue(), None)
    assert download.download("2018-01").read_bytes() == again.getvalue()


@pytest.mark.parametrize("column", ["VendorID", "trip_distance", "total_amount"])
def test_damage_to_any_column_is_found(server, column):
    about = pq.read_metadata(io.BytesIO(TRIPS))
    start = about.row_group(0).column(about.schema.names.index(column)).data_page_offset
    server.answers["/2018-01"] = (200, TRIPS[:start] + bytes(100) + TRIPS[start + 100 :], None)
    with pytest.raises(download.DownloadError, match="not a readable Parquet file"):
        download.download("2018-01")


def test_a_damaged_file_is_fetched_again():
    download.download("2018-01").write_bytes(TRIPS[:100])
    course_data("2018-01")
    assert datasets.taxi_month().read_bytes() == TRIPS


@pytest.mark.parametrize(
    ("name", "answer", "message"),
    [
        ("car", (200, OTHER_TABLE[:999], len(OTHER_TABLE)), "cut short"),
        ("car", (200, OTHER_TABLE[::-1], None), "checksum"),
        ("car", (404, b"", 0), "HTTP 404"),
        ("car", (None, b"", 0), "check your network"),
        ("2018-01", (200, TRIPS[:999], None), "not a readable Parquet file"),
        ("2019-01", (200, TRIPS[:4] + bytes(50_000) + TRIPS[50_004:], None), "not a readable Parquet file"),
        ("2019-01", (200, b"<html>Sign in to the network</html>", None), "not a readable Parquet file"),
        ("2019-01", (403, b"", 0), "not published or that it is limiting requests"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_leaves_no_file_and_says_what_happened(server, data_folder, name, answer, message):
    server.answers[f"/{name}"] = answer
    with pytest.raises(CourseError, match=message):
        course_data(name)
    assert not list(data_folder.iterdir())


def test_one_failure_does_not_stop_the_rest():
    with pytest.raises(CourseError, match="2019-01"):
        course_data("2019-01", "car")
    assert datasets.downloaded("car")


@pytest.mark.parametrize(("name", "message"), [("cars", "no data set 'cars'"), ("2010-12", "no zone ids")])
def test_wrong_names_are_refused_before_any_request(server, name, message):
    with pytest.raises(CourseError, match=message):
        course_data(name)
    assert not server.asked


def test_an_unusable_folder_names_the_setting(data_folder):
    data_folder.touch()
    with pytest.raises(CourseError, match="set COURSE_DATA"):
        course_data("car")
