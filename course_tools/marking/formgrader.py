"""nbgrader's own Formgrader."""

import os
import secrets
from pathlib import Path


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
