"""What a Django project declares, and a test could only repeat."""

import re
from functools import lru_cache

import libcst as cst

from mutweb_engine.site import Site
from mutweb_engine.source import Tree
from mutweb_engine.suppression.base import ASSIGNMENTS, assigned_name, calls, is_named, keyword_of, rule
from mutweb_engine.syntax import is_number, is_text, last_name, targets_of, walk

_SETTINGS_FILE = re.compile(r"(^|/)(\w*settings\w*|settings/\w+)\.py$")
#: An app's own `settings.py`, which reads the project's, sets none of these.
_OF_A_SITE = re.compile(
    r"""^(INSTALLED_APPS|MIDDLEWARE|DATABASES|ALLOWED_HOSTS)(:[^=\n]+)? *\+?=(?![^"'#\n]*settings\b)""", re.M
)
_FIELD = re.compile(r"(django|rest_framework)\..*(Field|ForeignKey)")
_MODEL_FIELD = re.compile(r"django\.db\.models\.(?!ManyToMany|OneToOne|Generated)\w+Field")
_ADMIN = re.compile(r"django\.contrib\.admin\.\w*(Admin|Inline)|django\.contrib\.auth\.admin\.\w+")
_LAYOUT = re.compile(
    r"list_(display(_links)?|filter|per_page|select_related)|(search|raw_id|autocomplete)_fields|fieldsets"
    r"|date_hierarchy|ordering|filter_(horizontal|vertical)|extra|save_on_top|inlines"
)
_REGISTERING = re.compile(r"django\.contrib\.admin\.(site\.)?(un)?register")
_LABELS = {"verbose_name", "verbose_name_plural", "label", "labels", "help_texts"}


@rule("django-settings", "A test of a setting would only repeat it.", *ASSIGNMENTS, cst.Call)
def settings(site: Site) -> bool:
    if isinstance(site.node, cst.Call):
        return last_name(site.node) == "setdefault" and "DJANGO_SETTINGS_MODULE" in site.text()
    names = [re.split(r"\W", site.code(each))[0] for each in targets_of(site.node)]
    is_a_setting = _holds_settings(site.tree) and not site.scope() and all(map(str.isupper, names))
    return is_a_setting and not any(isinstance(each, cst.Lambda) for each in walk(site.node))


@rule(
    "django-layout",
    "A test of a label, the admin's layout, or a column's width or index would only repeat it.",
    *(cst.Arg, cst.Assign, cst.Call),
)
def layout(site: Site) -> bool:
    node, keyword = site.node, keyword_of(site)
    if isinstance(node, cst.Call):
        return calls(site, _REGISTERING)
    if isinstance(node, cst.Arg):
        if keyword in _LABELS:
            return calls(site.parent, _FIELD)
        is_a_width = keyword in ("max_length", "max_digits") and is_number(node.value)
        is_a_label = not keyword and is_text(node.value)
        return (is_a_width or is_a_label or keyword == "db_index") and calls(site.parent, _MODEL_FIELD)
    owner, name = next(reversed(site.definitions()), None), assigned_name(site)
    if not (isinstance(owner, cst.ClassDef) and "django" in site.tree.source.text):
        return False
    if name == "short_description" and "." in site.code(targets_of(node)[0]):
        return True
    if any(is_named(site, base.value, _ADMIN) for base in owner.bases):
        return bool(_LAYOUT.fullmatch(name)) or name in _LABELS
    is_declaring = owner.name.value == "Meta" or "AppConfig" in (
        last_name(each.value) for each in owner.bases
    )
    return is_declaring and name in (_LABELS | {"indexes"}) - {"label"}


@lru_cache(maxsize=1)
def _holds_settings(tree: Tree) -> bool:
    return bool(_SETTINGS_FILE.search(tree.source.path) and _OF_A_SITE.search(tree.source.text))
