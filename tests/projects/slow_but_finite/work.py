import time


def crunch(seconds):
    started = time.process_time()
    while time.process_time() - started < seconds:
        pass


def work(heavy=False):
    crunch(0.4 if heavy else 0)


def nap():
    time.sleep(0)
