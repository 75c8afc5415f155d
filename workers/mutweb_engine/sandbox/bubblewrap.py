"""Turns a sandbox's policy into bubblewrap's options."""

import os
from pathlib import Path

from mutweb_engine.sandbox import files
from mutweb_engine.sandbox.limits import MB
from mutweb_engine.sandbox.policy import Sandbox

_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
    *("--die-with-parent", "--new-session", "--hostname", "localhost", "--chdir", "/"),
)
_GPU_DEVICES = ("nvidia*", "dri", "kfd", "dxg")
_READ, _HIDE = "--ro-bind", "--tmpfs"


def options(sandbox: Sandbox, private: Path, home: str | None) -> list[str]:
    """`private` is a new, empty folder. It becomes the sandbox's /tmp, /var/tmp and home."""
    readable = [*sandbox.all_readable(), *([Path("/sys")] if sandbox.gpu else [])]
    routes = [files.route(path.absolute()) for path in (*readable, *sandbox.writable)]
    # All is mounted at its real path, so that a second name cannot lead around what hides a folder.
    mounts: dict[Path, tuple[str, ...]] = {end: (_READ, str(end)) for _, end in routes}
    mounts.pop(Path("/"), None)
    for path in map(Path.resolve, sandbox.hidden):
        if path in mounts or _mount_above(path, mounts) == _READ:
            if path.is_dir():
                mounts[path] = (_HIDE,)
            elif path.exists():
                mounts[path] = (_READ, os.devnull)
    for number, name in enumerate(filter(None, ["/tmp", "/var/tmp", home])):
        links, path = files.route(Path(name))
        if path.is_dir() and path != Path("/") and not path.is_relative_to("/usr"):
            (private / str(number)).mkdir()
            mounts[path] = ("--bind", str(private / str(number)))
            routes.append((links, path))
    mounts |= {path.resolve(): ("--bind", str(path)) for path in sandbox.writable}
    for link in {link for links, _ in routes for link in links}:
        if _mount_above(link, mounts) != _READ:
            mounts[link] = ("--symlink", os.readlink(link))

    shared_memory = str(sandbox.limits.memory_mb * MB // 2)
    result = [*_ISOLATION, "--dev", "/dev", "--size", shared_memory, "--tmpfs", "/dev/shm"]
    # Root can write the kernel's settings without any capability.
    result += ["--proc", "/proc", _READ, "/proc/sys", "/proc/sys"]
    for device in (path for name in _GPU_DEVICES if sandbox.gpu for path in Path("/dev").glob(name)):
        result += ["--dev-bind", str(device), str(device)]
    for path in sorted(mounts):
        if not (mounts[path] == (_READ, str(path)) and _mount_above(path, mounts) == _READ):
            result += [*mounts[path], str(path)]
    # These live in memory, where nothing would count what is written to them.
    for path in [Path("/"), Path("/dev"), *(path for path in mounts if mounts[path] == (_HIDE,))]:
        result += ["--remount-ro", str(path)]
    return result


def _mount_above(path: Path, mounts: dict[Path, tuple[str, ...]]) -> str | None:
    return next((mounts[folder][0] for folder in path.parents if folder in mounts), None)
