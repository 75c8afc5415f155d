"""What is known of a mutant before it runs, for predicting whether it will survive."""

from mutweb_engine.site import Site
from mutweb_engine.source import Edit


def of_code(site: Site, edit: Edit) -> dict[str, float | str]:
    return {"node": type(site.node).__name__}
