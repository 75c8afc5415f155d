"""How long each page takes with a large installation's data. See docs/dashboard.md."""

import os
import statistics
import sys
import tempfile
import time

from mutweb import installation

REQUESTS = 60
TARGET_MS = 200


def main() -> None:
    if not os.environ.get("DATABASE_URL"):
        sys.exit("Set DATABASE_URL to an empty Postgres database, or use `make dashboard`.")
    os.environ["MUTWEB_DATA_DIR"] = tempfile.mkdtemp(prefix="mutweb-dashboard-")
    installation.start_django()
    from django.core.management import call_command
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from benchmarks.dashboard import data

    call_command("migrate", verbosity=0)
    user = data.fill()
    installation.load_pages()
    client = Client(headers={"Host": "localhost"})
    client.force_login(user)
    print(data.sizes(), "| Page | Median, ms | 95th percentile, ms | Queries |\n|---|---|---|---|", sep="\n")
    slowest = 0.0
    for name, address in data.pages().items():
        with CaptureQueriesContext(connection) as queries:
            status = client.get(address).status_code
        count, times = len(queries), []
        assert status == 200, f"{address} answered {status}"
        for _ in range(REQUESTS):
            started = time.perf_counter()
            client.get(address)
            times.append(1000 * (time.perf_counter() - started))
        slow = statistics.quantiles(times, n=20)[-1]
        slowest = max(slowest, slow)
        print(f"| {name} | {statistics.median(times):.0f} | {slow:.0f} | {count} |", flush=True)
    sys.exit(slowest >= TARGET_MS)


if __name__ == "__main__":
    main()
