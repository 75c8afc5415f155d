"""python -m mutweb_runner MODE DESCRIPTOR: the engine's way in."""

from __future__ import annotations

import importlib
import sys

from mutweb_runner.channel import Channel


def main() -> None:
    mode, descriptor = sys.argv[1:]
    importlib.import_module(f"mutweb_runner.{mode}").main(Channel(int(descriptor)))


if __name__ == "__main__":
    main()
