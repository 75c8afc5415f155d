import threading

from gate import Gate


def waiter(gate):
    waiting = threading.Event()
    thread = threading.Thread(target=gate.wait, args=[waiting])
    thread.start()
    assert waiting.wait(30)
    return thread


def test_joined():
    gate = Gate()
    thread = waiter(gate)
    gate.open()
    thread.join()


def test_never_joined():
    gate = Gate()
    waiter(gate)
    gate.close_down()
