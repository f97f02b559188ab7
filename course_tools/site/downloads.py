"""Downloads that work when the site is opened from a folder.

There a browser ignores a link's `download` and shows the file, and lets a page read nothing but scripts. So each
such file gets a twin, FILE.js in _twins/, from which static/downloads.js saves it.
"""

import base64
import html
import re
import zipfile
from pathlib import Path
from urllib.parse import unquote

from sphinx.application import Sphinx

from course_tools.site.staging import mirror

_LINK = re.compile(r"""<a(?=[^<>]*\sdownload[\s=>])[^<>]*\shref=(["'])([^#?:]+?)\1""")


def twins(site: Path) -> dict[str, bytes]:
    """The scripts for all the files that the pages offer, but for archives, which a browser saves anyway."""
    offered = {
        (page.parent / unquote(html.unescape(address))).resolve()
        for page in site.rglob("*.html")
        for _, address in _LINK.findall(page.read_text(encoding="utf-8", errors="replace"))
    }
    return {
        f"{file.relative_to(site).as_posix()}.js": b'document.currentScript.save("%b");'
        % base64.b64encode(file.read_bytes())
        for file in offered
        if file.is_relative_to(site) and file.is_file() and not zipfile.is_zipfile(file)
    }


def write_twins(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        mirror(twins(Path(app.outdir).resolve()), app.outdir / "_twins")
