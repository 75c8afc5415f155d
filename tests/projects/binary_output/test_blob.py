import os
import sys

from blob import size


def test_size():
    os.write(1, b"\xff\xfe\x00{not json}\n")
    sys.stderr.buffer.write(b"\x80\x81")
    if size(b"ab") != 3:
        raise ValueError(os.fsdecode(b"\xff\x1b[2J"))
