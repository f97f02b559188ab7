"""Formgrader, made safe for students' names, and the server that `course mark` starts for it."""

import html
import os
import re
import secrets
from pathlib import Path
from typing import Any

import jinja2
import nbconvert

# Legible tables, and tests cut short, so that a marker scrolls less between answers.
_STYLE = """<style>
.rendered_html :is(td, th) { padding: 2px 10px; text-align: right; }
.rendered_html img { max-width: 100%; }
.nbgrader_cell:has(.nbgrader-label code) .panel-body { max-height: 6em; overflow: auto; }
summary { cursor: pointer; }
</style>"""


def _inert(value: Any) -> Any:
    # Not & or ', which are harmless where Formgrader puts names, and which its scripts need as they are.
    return re.sub(r'[<>"\\]', lambda match: f"&#{ord(match[0])};", value) if isinstance(value, str) else value


def environment(**options: Any) -> jinja2.Environment:
    """Formgrader's templates put names into pages and scripts unescaped."""
    return jinja2.Environment(finalize=_inert, **options)


class HTMLExporter(nbconvert.HTMLExporter):
    """The marking page. Its notebook was made inert by grading, which also set its mathematics."""

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> tuple[Any, Any]:
        for key in ("student", "first_name", "last_name", "notebook_path"):
            resources[key] = html.escape(resources[key] or "")
        page, resources = super().from_filename(filename, resources, **options)
        return re.sub(r'<script src="https://[^"]*mathjax[^"]*">\s*</script>', _STYLE, str(page)), resources


def serve(root: Path, port: int, browser: bool) -> None:
    """Run Formgrader on loopback, behind a new token, until it is interrupted."""
    from jupyter_server.serverapp import ServerApp

    # nbgrader finds its settings in the working folder. Other users could read a token in the arguments.
    os.chdir(root)
    token = secrets.token_hex(24)
    server = ServerApp.instance()
    server.initialize(
        argv=[
            f"--IdentityProvider.token={token}",
            "--ServerApp.ip=127.0.0.1",
            f"--ServerApp.port={port}",
            f"--ServerApp.root_dir={root}",
            "--ServerApp.default_url=/formgrader/gradebook",
            f"--ServerApp.open_browser={browser}",
            "--ServerApp.allow_root=True",
            "--ServerApp.answer_yes=True",
            "--ServerApp.terminals_enabled=False",
            "--ServerApp.log_level=ERROR",
            "--ServerApp.jpserver_extensions=nbgrader=True",
        ],
        find_extensions=False,
    )
    # Formgrader looks for an exchange on every page, and marking needs none.
    server.log.addFilter(lambda record: not record.getMessage().startswith("Unwritable directory"))
    greeting = (
        f"Formgrader is at http://127.0.0.1:{server.port}/formgrader/gradebook?token={token}\n"
        "Marks are saved as you enter them. Stop with Ctrl+C, then run `course grade NAME`."
    )
    # Only once it listens.
    server.io_loop.add_callback(print, greeting, flush=True)
    server.start()
