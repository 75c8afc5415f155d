import logging
import threading
import warnings


def old(loud=False):
    if loud:
        warnings.warn(DeprecationWarning(), stacklevel=1)


def read(path):
    file = open(path)  # noqa: SIM115
    file.close()


def in_thread(divisor=-1):
    thread = threading.Thread(target=divmod, args=[1, 1 + divisor + 1])
    thread.start()
    thread.join()


def count():
    return 3


def announce():
    logging.getLogger().warning("%d", count())


def square(value):
    return value * value
