"""Building the site: run the pages, stage them with their results, and hand them to Jupyter Book."""

import io
import re
import shutil
from collections.abc import Callable
from pathlib import Path

import yaml
from filelock import FileLock
from jupyter_book.config import get_final_config
from sphinx.application import Sphinx
from sphinx.errors import SphinxError
from sphinx.util.console import strip_colors
from sphinx.util.docutils import docutils_namespace, patch_docutils

from course_lib._files import digest
from course_tools.project import CourseError
from course_tools.site import published, results, staging
from course_tools.site.pages import GLOSSARY, WORK, Contents, Page, contents_of, read_contents


def build_site(root: Path, out: Path, only: list[str] | None = None, report: Callable[[str], None] = print) -> Path:
    """Write the site, or a preview of `only` some pages, to out/html, and return its first page."""
    contents = read_contents(root)
    if only:
        contents = _preview(contents, only)
    work, html = out.resolve() / WORK, out.resolve() / "html"
    if html.exists() and not work.exists() and html != contents.welcome.root / "_build" / "html":
        raise CourseError(f"{html} was not made by `course build`: choose another folder with --out.")
    work.mkdir(parents=True, exist_ok=True)
    with FileLock(work / "lock"):
        source = staging.stage(contents, work, bool(only), report)
        report("Writing the pages.")
        _write_html(contents, source, work, html)
    return html / f"{contents.welcome.name}.html"


def _preview(contents: Contents, wanted: list[str]) -> Contents:
    """The wanted pages, each named by its path or the start of its file name, and the glossary."""
    root = contents.welcome.root
    book = root / "book"
    known = [Page(root, file.relative_to(book).with_suffix("").as_posix()) for file in sorted(book.rglob("*.md"))]
    chosen = []
    for name in wanted:
        found = [page for page in known if page.path == Path(name).resolve()] or [
            page for page in known if page.path.name.startswith(Path(name).name)
        ]
        if len(found) != 1:
            raise CourseError(f"{name} does not name one page: give a path such as book/wine/02-loss.md.")
        chosen += found
    first, *rest = dict.fromkeys([*chosen, *(page for page in known if page.name == GLOSSARY)])
    parts = {"parts": [{"caption": "Preview", "chapters": [{"file": page.name} for page in rest]}]} if rest else {}
    return contents_of(root, {"format": "jb-book", "root": first.name, **parts})


def _write_html(contents: Contents, source: Path, work: Path, html: Path) -> None:
    root, stamp = contents.welcome.root, work / "layout"
    layout = digest(
        results.software(),
        *map(results.digest_tree, (Path(__file__).parent, root / "exercises")),
        *(path.read_bytes() for path in [root / "_config.yml"] if path.is_file()),
        [page.text for page in contents.pages if page.name == GLOSSARY],
        contents.table,
        [published.address(), published.colab_link("")],
        [page.title for page in contents.pages],
    )
    # Sphinx rewrites only the pages that changed, never removes one, and does not repeat a warning.
    # So start afresh when what all pages share has changed, and after any build that did not end well.
    if not stamp.is_file() or stamp.read_text(encoding="utf-8") != layout:
        for folder in (html, work / "doctrees"):
            shutil.rmtree(folder, ignore_errors=True)
    stamp.unlink(missing_ok=True)
    if warnings := _sphinx(root, source, html, work / "doctrees"):
        warnings = re.sub(re.escape(str(source)) + r"(\S+?)\.(ipynb|md)", r"book\1.md", warnings)
        raise CourseError(f"Mend these warnings and build again:\n{warnings}")
    stamp.write_text(layout, encoding="utf-8")


def _sphinx(root: Path, source: Path, html: Path, doctrees: Path) -> str:
    """Run Sphinx with Jupyter Book's reading of _config.yml, and return its warnings."""
    overrides = {
        "external_toc_path": str(source / "_toc.yml"),
        "latex_individualpages": False,
        "course_root": str(root),
    }
    warnings = io.StringIO()
    try:
        config, _ = get_final_config(user_yaml=root / "_config.yml", cli_config=overrides)
        with patch_docutils(), docutils_namespace():
            Sphinx(source, None, html, doctrees, "html", config, status=None, warning=warnings).build()
    except (yaml.YAMLError, FileNotFoundError) as error:
        raise CourseError(f"Mend _config.yml: {' '.join(str(error).split())}") from error
    except SphinxError as error:
        if isinstance(error.__cause__, CourseError):
            raise error.__cause__ from None
        raise CourseError(f"Sphinx stopped; mend what it names: {error}") from error
    return strip_colors(warnings.getvalue()).strip()
