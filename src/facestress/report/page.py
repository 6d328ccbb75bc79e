"""A page that opens offline. Everything put into it is escaped."""

from typing import Any

import jinja2

from facestress.report.pictures import picture_url


def render_page(template: str, **content: Any) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("facestress", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["picture"] = picture_url
    return environment.get_template(template).render(content).encode()
