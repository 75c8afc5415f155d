"""What the engine and the runner both ask of a parsed statement."""

import ast


def lines_of(node: ast.stmt) -> range:
    """With its decorators."""
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
    return range(first, (node.end_lineno or first) + 1)
