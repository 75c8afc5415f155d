"""What the engine, the runner and the service agree on. Standard library only, Python 3.9 and later."""
