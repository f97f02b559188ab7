"""`python -m course_lib.datasets [NAME...]`: `course data` for students, who have no `course` command."""

import sys

from course_lib.datasets.download import DownloadError, download_all

if __name__ == "__main__":
    try:
        download_all(sys.argv[1:])
    except DownloadError as error:
        sys.exit(str(error))
