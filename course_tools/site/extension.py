"""The site's Sphinx extension: its look, maths with no CDN, folded solutions and notebook downloads."""

import re
from importlib import util
from pathlib import Path, PurePosixPath
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging
from sphinx.util.docutils import SphinxRole
from sphinx.util.osutil import copyfile, relative_uri

from course_lib.figures.markup import INLINE
from course_tools.site import downloads, published, search, staging, terms
from course_tools.site.pages import WELCOME, WORK, read_contents

STATIC = Path(__file__).parent / "static"
MATHJAX = "tex-svg-full.js"


class Computed(SphinxRole):
    """The value that the build put in place of an {eval}."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        value = self.text.strip()
        classes = ["computed"] if " " in value else ["computed", "unbroken"]
        return [nodes.inline(self.rawtext, value, classes=classes)], []


def _stage(app: Sphinx, config: Config) -> None:
    """Under `jupyter-book build .`, turn Sphinx from the course folder to the staged pages."""
    if not config.course_root:
        root = Path(app.srcdir)
        config.course_root = str(root)
        app.srcdir = staging.stage(read_contents(root), root / "_build" / WORK)  # type: ignore[assignment]
        config.external_toc_path = str(app.srcdir / "_toc.yml")


def _copy_notebooks(app: Sphinx, error: Exception | None) -> None:
    notebooks = app.srcdir.parent.glob("notebooks/*.ipynb")
    staging.mirror({file.name: file.read_bytes() for file in notebooks}, app.outdir / "notebooks")


def _configure(app: Sphinx, config: Config) -> None:
    config.html_static_path.append(str(STATIC))
    config.templates_path.append(str(STATIC.with_name("templates")))
    config.html_favicon = config.html_favicon or str(STATIC / "favicon.svg")
    config.mathjax_path = MATHJAX


def _copy_mathjax(app: Sphinx) -> None:
    """Only the file that we use: the package's own extension would copy every variant."""
    package = util.find_spec("sphinx-mathjax-offline")
    assert package is not None and package.origin is not None
    (app.outdir / "_static").mkdir(parents=True, exist_ok=True)
    copyfile(Path(package.origin).parent / "static" / "mathjax" / MATHJAX, app.outdir / "_static" / MATHJAX)


def _fold_solutions(app: Sphinx, doctree: nodes.document) -> None:
    """Move code cells tagged `solution` into the dropdown after them, where MyST cannot put them."""
    cells = [node for node in doctree.findall(nodes.container) if "tag_solution" in node["classes"]]
    for cell in reversed(cells):
        fold = cell.next_node(descend=False, siblings=True)
        if isinstance(fold, nodes.container) and fold.get("design_component") == "dropdown":
            cell.parent.remove(cell)
            fold.insert(1, cell)
        else:
            logging.getLogger(__name__).warning(
                "a cell tagged `solution` must come just before `:::{dropdown} Solution`", location=cell
            )


def _offer_notebook(app: Sphinx, doctree: nodes.document) -> None:
    title = doctree.next_node(nodes.title)
    if title is None or app.env.docname == WELCOME or "kernelspec" not in app.env.metadata[app.env.docname]:
        return
    target = relative_uri(app.env.docname, f"notebooks/{PurePosixPath(app.env.docname).name}.ipynb")
    link = f'<p class="course-download"><a href="{target}" download>Download this page as a notebook</a>'
    link += f"{published.colab_link(f'chapters/{PurePosixPath(target).name}')}</p>"
    title.parent.insert(title.parent.index(title) + 1, nodes.raw("", link, format="html"))


def _convert_docstring(app: Sphinx, what: str, name: str, thing: Any, options: Any, lines: list[str]) -> None:
    """Docstrings have underlined headings and maths between dollars; autodoc reads reStructuredText."""
    text = re.sub(r"(?m)^(\w+)\n-{4,}$", r".. rubric:: \1\n", "\n".join(lines))
    text = re.sub(r"\$\$([^$]+)\$\$", lambda match: f"\n\n.. math:: {' '.join(match[1].split())}\n\n", text)
    parts = re.split(r"(?ms)(^>>> .*?(?:\n\n|\Z))", text)
    parts[::2] = [
        INLINE.sub(lambda found: rf"\ :math:`{found['maths']}`\ " if found["maths"] else found[0], prose)
        for prose in (part.replace("``", "`") for part in parts[::2])  # Both mean code, and INLINE knows only one.
    ]
    lines[:] = "".join(parts).split("\n")


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_role("computed", Computed())
    app.add_css_file("course.css", priority=900)
    for script in ("course.js", "downloads.js", "problems.js"):
        app.add_js_file(script, loading_method="defer")
    app.connect("config-inited", _stage, priority=0)
    app.connect("config-inited", _configure)
    app.connect("build-finished", _copy_notebooks)
    app.connect("builder-inited", _copy_mathjax)
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("autodoc-process-docstring", _convert_docstring)
    app.connect("doctree-read", _fold_solutions)
    app.connect("doctree-read", _offer_notebook)
    app.connect("doctree-read", terms.mark_uses)
    app.connect("doctree-resolved", terms.link)
    app.connect("doctree-resolved", search.index_page)
    app.connect("build-finished", search.write_index)
    app.connect("build-finished", downloads.write_twins, priority=900)  # after all that write downloads
    # Sphinx sees no maths in a quiz or a title, and would leave MathJax off the page.
    app.set_html_assets_policy("always")
    return {"parallel_read_safe": True, "parallel_write_safe": True}
