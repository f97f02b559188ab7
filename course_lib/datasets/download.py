"""Fetching the real files: the only code in the course that uses the network."""

from collections.abc import Sequence
from pathlib import Path

import fastparquet
import pooch
import requests

from course_lib._files import replacing
from course_lib.datasets.store import folder, path_of

CAR_URL = (
    "https://raw.githubusercontent.com/mayer79/ml_lecture/7ea77dc2aa8a8453e606d8b0bdf5ae7121a91aa5/py/dataCar.parquet"
)
CAR_SHA256 = "61c4a22488f41f66ee0176e32d58e584ee8a02731df34ef19e67ec34fdd68e40"
TAXI_URL = "https://d37ci6vzurychx.cloudfront.net/trip-data/yellow_tripdata_{month}.parquet"
BOOK_FILES = ("car", "2018-01")


class DownloadError(Exception):
    """A file could not be fetched. The message says what happened and what to do."""


def download_all(names: Sequence[str]) -> None:
    """Fetch the named files, or those that the book uses. One failure does not stop the others."""
    try:
        paths = {name: path_of(name) for name in names or BOOK_FILES}
    except ValueError as error:
        raise DownloadError(str(error)) from None
    failures = []
    for name, path in paths.items():
        if path.is_file() and _fault(name, path) is None:
            print(f"{name}: already at {path}")
            continue
        try:
            download(name)
            print(f"{name}: saved as {path}")
        except DownloadError as error:
            failures.append(str(error))
    if failures:
        raise DownloadError("\n".join(failures))


def download(name: str) -> Path:
    """Fetch "car" or a month such as "2018-01". The file appears whole and checked, or not at all."""
    path = path_of(name)
    if name != "car" and name < "2011":
        raise DownloadError(f"The trips of {name} have no zone ids: choose a month from 2011-01 on.")
    url = CAR_URL if name == "car" else TAXI_URL.format(month=name)
    try:
        with replacing(path) as draft:
            print(f"{name}: downloading {url}", flush=True)
            pooch.HTTPDownloader(progressbar=True, chunk_size=2**16)(url, draft, None)
            if fault := _fault(name, draft):
                raise DownloadError(f"The download of {name} {fault}, so it was not kept: try again later.")
    except requests.RequestException as error:
        raise DownloadError(_explain(name, url, error)) from error
    except OSError as error:
        raise DownloadError(
            f"{name} could not be saved in {folder()} ({error.strerror}): set COURSE_DATA to a folder that "
            "you can write to and that has room."
        ) from error
    return path


def _fault(name: str, path: Path) -> str | None:
    """What is wrong with the file, if anything."""
    if name == "car":
        return None if pooch.file_hash(str(path)) == CAR_SHA256 else "does not have the expected checksum"
    # The taxi files have no checksum and are sometimes issued again, so every column is decoded instead.
    try:
        with path.open("rb") as stream:
            file = fastparquet.ParquetFile(stream)
            for column in file.columns:
                file.to_pandas([column])
    except Exception:  # Its errors have no common class.
        return "is not a readable Parquet file"
    return None


def _explain(name: str, url: str, error: requests.RequestException) -> str:
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return f"The download of {name} was cut short, so it was not kept: try again."
    if error.response is None:
        return f"The connection to {url} failed ({type(error).__name__}): check your network and try again."
    if error.response.status_code == 403 and name != "car":
        return (
            f"The server refused {name} (HTTP 403), which means that this month is not published or that it "
            "is limiting requests: check the month, or try again in a few minutes."
        )
    return f"The server answered HTTP {error.response.status_code} for {url}: try again later."
