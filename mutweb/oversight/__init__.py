"""What people watch and steer across runs: the inbox, the queue, and cancel, re-run and pause."""
