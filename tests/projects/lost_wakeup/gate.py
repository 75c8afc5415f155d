import threading


class Gate:
    def __init__(self):
        self.changed = threading.Condition()

    def wait(self, waiting):
        with self.changed:
            waiting.set()
            self.changed.wait()

    def open(self):
        with self.changed:
            self.changed.notify_all()

    def close_down(self):
        with self.changed:
            self.changed.notify(1)
