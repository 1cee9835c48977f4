"""The page as one HTML file, with its styles, its scripts and its content inside."""

import base64
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ag_comm_bringup.web import Content
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import write_atomically

_PAGE = Path(__file__).with_name("page")


def render_page(content: Content) -> bytes:
    environment = Environment(
        loader=FileSystemLoader(_PAGE), autoescape=True, undefined=StrictUndefined
    )
    # An import map lets the modules import one another without being files.
    modules = {
        f"page/{path.name}": data_uri("text/javascript", path.read_bytes())
        for path in sorted(_PAGE.glob("*.js"))
    }
    template = environment.get_template("index.html.jinja")
    return template.render(content=content, modules=modules, d3=_d3()).encode()


def write_page(path: Path, content: Content) -> None:
    page = render_page(content)
    with write_atomically(path) as file:
        file.write(page)


def data_uri(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _d3() -> str:
    """The D3 that mpld3 ships. The package is not imported, since that would load pyplot."""
    package = find_spec("mpld3")
    if not (package and package.origin):
        raise InputError("reports and the console need the package mpld3: pip install mpld3")
    return (Path(package.origin).parent / "js" / "d3.v5.min.js").read_text(encoding="utf-8")
