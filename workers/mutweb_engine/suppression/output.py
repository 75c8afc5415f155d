"""What a program tells its operators, beside its work."""

import re

import libcst as cst

from mutweb_engine.site import Site
from mutweb_engine.suppression.base import calls, keyword_of, rule
from mutweb_engine.syntax import is_text, last_name, walk

_LEVEL = "(trace|debug|info|success|warning|warn|error|exception|critical|fatal|log|isEnabledFor|setLevel)"
_LOGGING = re.compile(
    r"(logging|loguru|structlog|absl\.logging|syslog)\..*|traceback\.print_\w+"
    rf"|.*\.(?i:_*log|\w*logger(\(\))?|logging)(\.(getChild|bind|opt)\(\))?\.{_LEVEL}|.*\.(get_logger|getLogger"
    r"|_?log_(debug|info|warning|error)|_?debug_log)"
)
_WARNINGS = re.compile(r"warnings\.\w+")
_METRICS = re.compile(
    r"(prometheus_client|statsd|datadog|wandb|sentry_sdk|tensorboardX|torch\.utils\.tensorboard)\..*"
    r"|mlflow\.(log_|set_tag)\w*|opentelemetry\..*|.*\.add_(scalars?|histogram)"
    r"|.*\.(?i:_?(metrics?|statsd|telemetry))\.(\w+(\(\))?\.)*(inc|incr|increment|decr|gauge|timing|observe|record)"
)
_BAR = re.compile(r"tqdm(\.\w+)*\.(tqdm|trange)|rich\.progress\.(track|Progress)")
_BAR_UPDATE = re.compile(
    r"((tqdm|rich\.progress)\..*|.*\.(pbar|progress_?bar))"
    r"\.(update|advance|set_postfix\w*|set_description\w*|write|refresh|close)"
)
_PRINT = re.compile(r"\.print|pprint\.pprint|click\.(echo|secho)|sys\.stderr\.write|sys\.std(out|err)\.flush")
_CHATTER = re.compile(
    r"(?i)\.\.\.['\"]|\\r|\b(epoch|step|iter\w*|elapsed|took|done|finished|debug|progress|warning)\b"
    r"|['\"]\W*(load|sav|start|process|download|train|retry|connect|runn|skipp|writ|read|fetch|build)(ing|ed)\b"
)
_VERBOSITY = re.compile(r"(?i)verbos|debug|quiet|silent")


@rule("logging", "Tests seldom check what is logged.", cst.Call)
def logging(site: Site) -> bool:
    return calls(site, _LOGGING)


@rule("warnings", "A warning advises people and changes no result.", cst.Call)
def warnings(site: Site) -> bool:
    return calls(site, _WARNINGS)


@rule("metrics", "Metrics and traces describe a program and change no result.", cst.Call)
def metrics(site: Site) -> bool:
    return calls(site, _METRICS)


@rule("progress", "Progress bars and progress messages are for people to watch.", cst.Call, cst.Arg)
def progress(site: Site) -> bool:
    node = site.node
    if isinstance(node, cst.Arg):
        # What a bar iterates over is the program's own work.
        return calls(site.parent, _BAR) and (keyword_of(site) not in ("", "iterable") or is_text(node.value))
    if not calls(site, _PRINT):
        return calls(site, _BAR_UPDATE)
    words = (
        site.child(one).text()
        for one in walk(node)
        if type(one) in (cst.SimpleString, cst.FormattedStringText)
    )
    if (
        "stderr" in site.text()
        or last_name(node) == "flush"
        or _CHATTER.search(" ".join(f"'{one}'" for one in words))
    ):
        return True
    around = (outer.node for outer in site.outward())
    return any(
        isinstance(one, cst.If) and not one.orelse and _VERBOSITY.search(site.code(one.test))
        for one in around
    )
