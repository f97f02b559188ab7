"""`course build`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from course_tools.project import find_root


def build(
    pages: Annotated[
        list[str] | None,
        typer.Argument(metavar="PAGE", help="Preview only these pages, such as book/wine/02-loss.md or 02."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write to DIR/html. By default _build, or _build/preview for a preview."),
    ] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Then serve the site on this machine.")] = False,
) -> None:
    """Run the chapters and build the site."""
    root = find_root()
    from course_tools.site.build import build_site
    from course_tools.site.serving import server

    out = out or root / ("_build/preview" if pages else "_build")
    first_page = build_site(root, out, pages, typer.echo)
    typer.echo(f"Built {first_page}")
    if serve:
        html = out.resolve() / "html"
        with server(html, 8000) as running, suppress(KeyboardInterrupt):
            address = f"http://127.0.0.1:{running.server_port}/{first_page.relative_to(html).as_posix()}"
            typer.echo(f"Serving at {address} (Ctrl+C stops it)")
            running.serve_forever()
