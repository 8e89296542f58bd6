"""Renders the page's Jinja templates, escaping every value."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from askfirst.core.metrics import format_metric
from askfirst.core.text import printable
from askfirst.reports.render.tables.diagnostics import BIN_NAMES
from askfirst.reports.render.tables.table import dollars, percent


def render(template: str, /, **values: object) -> Markup:
    return Markup(printable(_JINJA.get_template(template).render(values)))


def asset(name: str) -> Markup:
    """The text of one of the page's style sheets or scripts, unescaped."""
    return Markup(_LOADER.get_source(_JINJA, name)[0])


_LOADER = PackageLoader("askfirst.reports.render.html")
_JINJA = Environment(
    loader=_LOADER,
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_JINJA.filters |= {"dollars": dollars, "percent": percent, "thousands": "{:,}".format}
_JINJA.globals["format_metric"] = format_metric
_JINJA.globals["BIN_NAMES"] = BIN_NAMES
_JINJA.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
