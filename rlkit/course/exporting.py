"""Write a lesson as one HTML file, a page or slides, that needs no network to show."""

from pathlib import Path
from typing import Any

from jinja2 import pass_context
from latex2mathml.converter import convert
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode

from rlkit.files import atomic_write


class _MathML(IPythonRenderer):
    """Browsers draw MathML themselves. nbconvert's own pages fetch MathJax instead."""

    def block_math(self, body: str) -> str:
        return _mathml(body, "block")

    def inline_math(self, body: str) -> str:
        return _mathml(body, "inline")


def _mathml(latex: str, display: str) -> str:
    return convert(latex.replace(r"\arg", r"\operatorname{arg}"), display=display)  # it lacks \arg


@pass_context
def _markdown(_: Any, source: str) -> str:
    return MarkdownWithMath(renderer=_MathML(escape=False)).render(source)


def export(notebook: NotebookNode, path: Path, slides: bool = False) -> None:
    """Write the notebook, with the outputs that it has, to `path`."""
    exporter = HTMLExporter(
        template_file="slides.html.j2" if slides else "page.html.j2",
        extra_template_paths=[str(Path(__file__).parent / "templates")],
        filters={"markdown2html": _markdown},
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )
    html, _ = exporter.from_notebook_node(notebook, {"metadata": {"name": path.stem}})
    with atomic_write(path) as file:
        file.write(html.encode())
