import os


def pytest_configure():
    os.mkdir(os.environ["LOCK"])


def pytest_unconfigure():
    os.rmdir(os.environ["LOCK"])
