"""GitHub's OpenAPI description, fetched once into the user's cache, as a judge of requests."""

import json
import re
from functools import cache

import jsonschema

from tests.service.published import npm_file

VERSION = "24.0.0"


@cache
def description():
    return json.loads(npm_file("@octokit/openapi", VERSION, "generated/api.github.com.json"))


def check(method, path, query, body):
    """Raises unless GitHub has the route, and it takes these parameters and this body."""
    operation = _operation(method.lower(), path)
    parameters = [_resolved(each) for each in operation.get("parameters", [])]
    assert set(query) <= {each["name"] for each in parameters if each["in"] == "query"}, (path, query)
    if "requestBody" in operation:
        jsonschema.validate(
            body, _resolved(operation["requestBody"]["content"]["application/json"]["schema"])
        )
    else:
        assert body is None, path


@cache
def _operation(method, path):
    routes = description()["paths"]
    matching = [
        route
        for route in routes
        if method in routes[route] and route.count("/") == path.count("/")
        if re.fullmatch(re.sub(r"\{[^}]+\}", "[^/]+", route), path)
    ]
    assert matching, f"GitHub has no {method} {path}"
    return routes[min(matching, key=lambda route: route.count("{"))][method]


def _resolved(node):
    """With references followed, and with unknown fields refused, which GitHub itself would ignore."""
    if isinstance(node, list):
        return [_resolved(each) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        return _resolved(description()["components"][section][name])
    closed = {"additionalProperties": False} if node.get("type") == "object" else {}
    return closed | {key: _resolved(value) for key, value in node.items()}
