"""The name and password that an http address may hold."""

import base64
import re
from urllib.parse import unquote

_ADDRESS = re.compile(r"(https?://)([^/@\s]+)@(.*)")


def split(address: str) -> tuple[str, str]:
    """The address without them, and `name:password` as the address spells it."""
    found = _ADDRESS.fullmatch(address)
    return (found[1] + found[3], found[2]) if found else (address, "")


def authorization(credentials: str) -> str:
    name, _, password = credentials.partition(":")
    return basic(unquote(name), unquote(password))


def basic(name: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()
