#!/usr/bin/env python
"""Django's own commands; the same as `mutweb manage`."""

from mutweb.cli.manage import manage

if __name__ == "__main__":
    manage()
