"""What an input changes in Django for all that follow: settings, caches, the language and the time zone."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from mutweb_runner.inputs.in_django.parts import part

_overrides: list[Any] = []
#: By the id of its store, each cache in memory that the project's settings have, and each that was used.
_aliases: dict[int, str] = {}
_used: set[int] = set()


def watch() -> None:
    overriding, local = part("test").override_settings, part("core.cache.backends.locmem").LocMemCache
    enable, make_key, caches = overriding.enable, local.make_key, part("core.cache").caches

    def noted(override: Any) -> None:
        enable(override)
        _overrides.append(override)

    def used(cache: Any, *placed: Any, **named: Any) -> Any:
        _used.add(id(cache._cache))
        return make_key(cache, *placed, **named)

    overriding.enable, local.make_key = noted, used
    for alias, options in caches.settings.items():
        if options["BACKEND"].endswith(".LocMemCache"):
            _aliases[id(caches[alias]._cache)] = alias


def used_another_cache() -> bool:
    """One that an override brings. A test that cleared it by its alias might clear a server's."""
    return not _used <= _aliases.keys()


def left_behind() -> Iterator[str]:
    """No test runner takes these back."""
    yield from sorted(f"cache:{_aliases[each]}" for each in _used & _aliases.keys())
    translation, timezone = part("utils.translation"), part("utils.timezone")
    if (translation.get_language() or "").lower() != part("conf").settings.LANGUAGE_CODE.lower():
        yield "translation"
    if timezone.get_current_timezone() != timezone.get_default_timezone():
        yield "timezone"


def tidy() -> None:
    while _overrides:
        # One that a `with` has ended lacks this attribute.
        if hasattr(override := _overrides.pop(), "wrapped"):
            with suppress(Exception):
                override.disable()
    _used.clear()
    part("core.mail").outbox = []
    for cache in part("core.cache.backends.locmem")._caches.values():
        cache.clear()
    part("utils.translation").deactivate()
    part("utils.timezone").deactivate()
    part("urls").set_urlconf(None)
    getattr(sys.modules.get("django.contrib.sites.models"), "SITE_CACHE", {}).clear()
