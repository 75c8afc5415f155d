"""How the apps above this one hear of a run. Receivers are called with `run`."""

from django.dispatch import Signal

#: In the transaction that makes it: a user asked for it, and no worker has seen it yet.
run_requested = Signal()

#: In the run's transaction: its last job has ended, and its findings are stored but not yet shown.
run_concluding = Signal()

#: In the same transaction, once it is done and has its scores.
run_done = Signal()

#: After the commit: it is done, failed or cancelled. A crash can lose this one.
run_ended = Signal()
