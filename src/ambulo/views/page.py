"""Self-contained HTML pages: the template environment, and how numbers are written in them."""

import math
import os
from functools import cache
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

MISSING = "\N{EN DASH}"


def number(value: float | None, decimals: int = 0) -> str:
    """`value` with a true minus sign and no negative zero, or a dash where it was not measured."""
    if value is None or not math.isfinite(value):
        return MISSING
    return f"{value:z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def render_page(template: str, /, **values: object) -> str:
    """Fill a file of `views/templates`. Every value that is not `Markup` is escaped."""
    return _environment().get_template(f"templates/{template}").render(values)


def _css_text(text: str) -> str:
    """Text for the inside of a CSS string. Every character is escaped, so none can end the string or the element."""
    return "".join(f"\\{ord(character):x} " for character in text)


@cache
def _environment() -> Environment:
    loader = PackageLoader("ambulo.views", "")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # most templates are filled once, which folding their constants does not repay
    )
    environment.filters.update(number=number, css_text=_css_text, url_path=lambda path: quote(os.fsencode(path)))
    environment.globals["missing"] = MISSING
    # Styles and scripts are ours and hold no template syntax, so they go in as they are.
    environment.globals["inline"] = cache(lambda name: Markup(loader.get_source(environment, name)[0]))
    return environment
