"""Servers on loopback that stand in for a package index, a forge or a private service."""

import contextlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Files(SimpleHTTPRequestHandler):
    """Serves a folder, to those who send the server's `authorization` if it has one."""

    def do_GET(self):
        self.server.seen.append(self.path)
        if self.server.authorization in (None, self.headers.get("Authorization")):
            super().do_GET()
        else:
            self.send_error(401)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving(folder, authorization=None, handler=Files):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder)) as server:
        server.authorization, server.seen = authorization, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def add_wheel(index, name, version="1.0"):
    """Puts a package in a folder that is laid out as an index. Its module has a VERSION."""
    folder = index / name.replace("_", "-")
    folder.mkdir(parents=True, exist_ok=True)
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}/__init__.py", f"VERSION = {version!r}\n")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
