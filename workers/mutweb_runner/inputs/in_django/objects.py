"""What a test would assert about a model, a query set, a form, a request or a response."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from mutweb_runner.inputs.in_django.parts import derives, is_set_up, part
from mutweb_runner.inputs.naming import Unwritable, is_own

#: An expression, and what gives its value.
Part = tuple[str, Callable[[], Any]]

_MOST_FIELDS, _MOST_ROWS, _MOST_KEYS = 12, 10, 10
_FLEETING_HEADERS = ("date", "expires", "last-modified", "content-length", "etag")
_IN_EVERY_CONTEXT = {"True", "False", "None", "csrf_token", "request", "user", "perms", "view", "block"}
_IN_EVERY_CONTEXT |= {"messages", "DEFAULT_MESSAGE_LEVELS", "forloop"}
_IN_EVERY_REQUEST = {"environ", "path", "path_info", "method", "content_type", "content_params"}
_IN_EVERY_REQUEST |= {"resolver_match", "META", "GET", "COOKIES", "headers", "user", "session"}


def parts_of(value: Any, about: str) -> Iterator[Part] | None:
    """None for a value of any other kind."""
    kinds = _KINDS.items() if is_set_up() else ()
    return next((parts(value, about) for name, parts in kinds if derives(type(value), name)), None)


def attributes(value: Any, about: str, names: Iterable[str]) -> Iterator[Part]:
    return ((f"{about}.{name}", partial(getattr, value, name)) for name in names)


def given_fields(row: Any) -> Iterator[tuple[str, Any]]:
    """Those that Django does not fill. No query is made, since the row is a running test's."""
    for field in row._meta.concrete_fields:
        value = vars(row).get(field.attname)
        is_filled = field is row._meta.auto_field or getattr(field, "auto_now", False)
        if (
            is_filled
            or getattr(field, "auto_now_add", False)
            or (field.has_default() and callable(field.default))
        ):
            continue
        if field.is_relation and value is not None and not field.is_cached(row):
            raise Unwritable
        if field.is_relation and field.is_cached(row) and not field.remote_field.parent_link:
            yield field.name, field.get_cached_value(row)
        elif not field.is_relation and field.attname in vars(row) and value != field.get_default():
            yield field.name, value


def is_worth_a_look(model: Any) -> bool:
    """Sessions, permissions and the like are Django's own business."""
    is_djangos = model.__module__.startswith("django.") and model.__name__ not in ("User", "Group")
    return not (is_djangos or model._meta.proxy or model._default_manager.name[0] == "_")


def table(model: Any, alias: str | None, in_full: bool) -> Iterator[Part]:
    manager = model._default_manager
    about = f"{model.__name__}.{manager.name}"
    if alias and alias != manager.db:
        manager, about = manager.using(alias), f"{about}.using({alias!r})"
    yield f"{about}.count()", manager.count
    if in_full and len(rows := list(manager.order_by("pk")[: _MOST_ROWS + 1])) <= _MOST_ROWS:
        is_in_order = model._meta.pk is model._meta.auto_field
        listed = f"{about}.order_by('pk')" if is_in_order and len(rows) > 1 else f"{about}.all()"
        yield from _columns(rows, listed, _fields(model), is_in_order)


def _columns(rows: list[Any], about: str, names: list[str], is_in_order: bool) -> Iterator[Part]:
    for name in names if rows else ():
        values = [getattr(row, name) for row in rows]
        if is_in_order or len(rows) == 1:
            yield f"[each.{name} for each in {about}]", values.copy
        elif {type(each) for each in values} in ({str}, {int}, {bool}):
            yield f"sorted(each.{name} for each in {about})", partial(sorted, values)


def _fields(model: Any) -> list[str]:
    """But for ids, and what a function such as `uuid4` fills."""
    return [
        each.name
        for each in model._meta.concrete_fields
        if not (each.is_relation or each is model._meta.auto_field or each.name == "password")
        and (not callable(each.default) or isinstance(each.default, type))
    ][:_MOST_FIELDS]


def _instance(value: Any, about: str) -> Iterator[Part]:
    model = type(value)
    if _has_a_text(model):
        yield f"str({about})", partial(str, value)
    if "." in about or "[" in about:
        return
    yield f"({about}.pk is None)", lambda: value.pk is None
    yield from attributes(value, about, _fields(model))
    for field in (each for each in model._meta.concrete_fields if each.null):
        yield f"({about}.{field.name} is None)", partial(_is_unset, value, field.attname)
    own = (each for base in model.__mro__ if is_own(base) for each in vars(base).items())
    names = [name for name, each in own if isinstance(each, property) and name[0] != "_"]
    yield from attributes(value, about, names[:_MOST_FIELDS])
    for field in model._meta.many_to_many if is_own(model) and not value._state.adding else ():
        yield f"{about}.{field.name}.count()", getattr(value, field.name).count


def _is_unset(value: Any, name: str) -> bool:
    return getattr(value, name) is None


def _has_a_text(model: Any) -> bool:
    """Django's own holds the id."""
    return model.__str__ is not part("db.models").Model.__str__


def _query_set(value: Any, about: str) -> Iterator[Part]:
    """Where it has no order, neither has what is asserted."""
    rows = list(value.all()[: _MOST_ROWS + 1])
    yield f"{about}.count()", (rows if len(rows) <= _MOST_ROWS else value).__len__
    if len(rows) > _MOST_ROWS:
        return
    if all(isinstance(each, value.model) for each in rows):
        yield from _columns(
            rows, about, [*value.query.annotation_select, *_fields(value.model)], value.ordered
        )
    elif value.ordered or len(rows) == 1:
        yield f"list({about})", rows.copy
    else:
        yield f"sorted(map(str, {about}))", lambda: sorted(map(str, rows))


def _is_an_errors_page(response: Any) -> bool:
    """It may be in Django's words, which change from release to release."""
    return bool(response.status_code >= 400 and b"<!doctype" in response.content[:20].lower())


def _response(value: Any, about: str) -> Iterator[Part]:
    yield from attributes(value, about, ["status_code"])
    headers = sorted(name for name, _ in value.items() if name.lower() not in _FLEETING_HEADERS)
    yield from ((f"{about}[{name!r}]", partial(value.get, name)) for name in headers)
    yield f"sorted({about}.cookies)", partial(sorted, value.cookies)
    if hasattr(value, "data"):
        yield from attributes(value, about, ["data"])
    elif value.get("Content-Type") == "application/json" and hasattr(value, "json"):
        yield f"{about}.json()", value.json
    elif not value.streaming and getattr(value, "is_rendered", True) and not _is_an_errors_page(value):
        yield f"{about}.content", lambda: value.content
    holder = "context_data" if getattr(value, "context_data", None) else "context"
    if context := getattr(value, holder, None):
        # Each template has one, and the first is what the view gave.
        given = context[0] if isinstance(context, list) else context
        keys = given.flatten() if hasattr(given, "flatten") else given
        for key in sorted(set(keys) - _IN_EVERY_CONTEXT)[:_MOST_KEYS]:
            yield f"{about}.{holder}[{key!r}]", partial(context.__getitem__, key)


def _request(value: Any, about: str) -> Iterator[Part]:
    """What middleware has added."""
    added = (name for name in vars(value) if name not in _IN_EVERY_REQUEST and name[0] != "_")
    return attributes(value, about, list(added))


def _form(value: Any, about: str) -> Iterator[Part]:
    was_cleaned = hasattr(value, "cleaned_data")
    yield f"list({about}.fields)", partial(list, value.fields)
    if value.is_bound:
        yield f"{about}.is_valid()", value.is_valid
        yield f"sorted({about}.errors)", lambda: sorted(value.errors)
    yield from attributes(value, about, ["cleaned_data" if was_cleaned else "initial"])
    for name, field in list(value.fields.items())[:_MOST_FIELDS] if "." not in about else ():
        yield from attributes(field, f"{about}.fields[{name!r}]", ["required", "disabled", "initial"])


def _serializer(value: Any, about: str) -> Iterator[Part]:
    if not hasattr(value, "initial_data"):
        yield from attributes(value, about, ["data"])
        return
    was_checked = hasattr(value, "_validated_data")
    yield f"{about}.is_valid()", value.is_valid
    if was_checked:
        yield f"sorted({about}.errors)", lambda: sorted(value.errors)
        yield from attributes(value, about, ["validated_data"])


def _nothing(_value: Any, _about: str) -> Iterator[Part]:
    return iter(())


_KINDS = {
    "django.db.models.Model": _instance,
    "django.db.models.QuerySet": _query_set,
    "django.db.models.manager.BaseManager": _nothing,
    "django.http.response.HttpResponseBase": _response,
    "django.http.HttpRequest": _request,
    "django.forms.BaseForm": _form,
    "rest_framework.serializers.BaseSerializer": _serializer,
}
