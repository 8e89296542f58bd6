"""Renders the page's Jinja templates, escaping every value."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from askfirst.core.metrics import format_metric
from askfirst.core.text import printable
from askfirst.reports.kinds import EARNING_BINS
from askfirst.reports.render import work
from askfirst.reports.render.tables.table import CEILINGS, dollars, percent
from askfirst.reports.render.tables.terms import explained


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
_JINJA.filters |= {
    "dollars": dollars,
    "explained": explained,
    "percent": percent,
    "thousands": "{:,}".format,
}
_JINJA.globals |= {
    "CEILINGS": CEILINGS,
    "EARNING_BINS": EARNING_BINS,
    "AFTER_A_CHANGE": work.AFTER_A_CHANGE,
    "format_metric": format_metric,
    "changed_files": work.changed_files,
    "clipped": work.clipped,
    "diff_passages": work.diff_passages,
    "ending_of": work.ending_of,
    "shown_checks": work.shown_checks,
    "work_warnings": work.work_warnings,
}
_JINJA.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
