"""The first program in a sandbox, run by its path: sets the kernel's limits and becomes the command.

The command's variables come on a descriptor. As bubblewrap's own, LD_PRELOAD would act outside the sandbox.
"""

import marshal
import os
import resource
import signal
import sys


def _open_proxy_port(descriptor: int) -> str:
    """Listens on the sandbox's own loopback, and hands that socket to the proxy outside."""
    import socket

    with socket.socket(fileno=descriptor) as outside, socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(outside, [b"."], [listener.fileno()])
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


def main() -> None:
    with open(int(sys.argv[1]), "rb") as file:
        command, folder, environment, limits, proxy = marshal.load(file)
    if proxy is not None:
        address = _open_proxy_port(proxy)
        environment |= dict.fromkeys(["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"], address)
    if os.getuid() == 0:  # For root, tar fails unless it can give files their owners, who do not exist here.
        environment.setdefault("TAR_OPTIONS", "--no-same-owner")
    for kind, wanted in limits.items():
        hard = resource.getrlimit(kind)[1]
        limit = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(kind, (limit, limit))
    try:
        # Should the machine run out of memory first, the kernel picks this and not the worker.
        with open("/proc/self/oom_score_adj", "w") as score:
            score.write("1000")
    except OSError:
        pass
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and a child would inherit that.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.chdir(folder)
        os.execvpe(command[0], command, environment)
    except OSError as error:
        sys.exit(f"{command[0]} cannot be started in the sandbox: {error.strerror}.")


if __name__ == "__main__":
    main()
