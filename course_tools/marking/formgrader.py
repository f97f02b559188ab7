"""nbgrader's own Formgrader, with what its pages expect of the server around them."""

import json
import os
import secrets
from pathlib import Path
from urllib.parse import quote

import jinja2
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.serverapp import ServerApp
from tornado import web

from course_tools.grading.store.record import Record
from course_tools.marking.desk import for_reading, templates

# Formgrader's shortcuts start only once MathJax has loaded, from the internet. Grading has set the mathematics already.
_NO_MATHJAX = """{% macro mathjax(url="") %}
<script>var MathJax = {Hub: {Startup: {signal: {Interest: (listener) => setTimeout(listener, 0, "End")}}}};</script>
{% endmacro %}"""


class _AsItRan(JupyterHandler):
    """The header links to the live notebook, which would run outside the sandbox. This shows it instead."""

    @web.authenticated
    def get(self, path: str) -> None:
        try:
            stored = Path(path).resolve().relative_to(Path.cwd()).read_bytes()
            cells = for_reading(json.loads(stored)["cells"])
        except (OSError, ValueError, KeyError):
            raise web.HTTPError(404) from None
        self.write(templates().get_template("ran.html").render(cells=cells, marked={}, record=Record()))


def serve(root: Path, name: str | None, port: int, browser: bool) -> None:
    """Run Formgrader on loopback, behind a new token, until it is interrupted."""
    # nbgrader finds its settings in the working folder. Other users could read a token in the arguments.
    os.chdir(root)
    token, start = secrets.token_hex(24), "/formgrader/gradebook" + f"/{quote(name or '')}" * 2 * bool(name)
    server = ServerApp.instance()
    server.initialize(
        argv=[
            f"--IdentityProvider.token={token}",
            # Formgrader's pages would set a cookie that holds for their own folder alone.
            "--IdentityProvider.cookie_options=path=/",
            "--ServerApp.ip=127.0.0.1",
            f"--ServerApp.port={port}",
            f"--ServerApp.root_dir={root}",
            f"--ServerApp.default_url={start}",
            f"--ServerApp.open_browser={browser}",
            "--ServerApp.allow_root=True",
            "--ServerApp.answer_yes=True",
            "--ServerApp.terminals_enabled=False",
            "--ServerApp.log_level=ERROR",
            "--ServerApp.jpserver_extensions=nbgrader=True",
        ],
        find_extensions=False,
    )
    server.web_app.add_handlers(".*", [(r"/notebooks/(.*)", _AsItRan)])
    exporter = server.web_app.settings["nbgrader_exporter"]
    exporter.extra_loaders = [jinja2.DictLoader({"mathjax.html.j2": _NO_MATHJAX})]
    # Formgrader looks for an exchange on every page, and marking needs none.
    server.log.addFilter(lambda record: not record.getMessage().startswith("Unwritable directory"))
    greeting = (
        f"Formgrader is at http://127.0.0.1:{server.port}{start}?token={token}\n"
        "Marks are saved as you enter them. Stop with Ctrl+C, which writes the grades and the feedback."
    )
    # Only once it listens.
    server.io_loop.add_callback(print, greeting, flush=True)
    server.start()
