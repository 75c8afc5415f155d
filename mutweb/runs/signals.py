"""How the apps above this one hear of a run. Receivers are called in the run's transaction, with `run`."""

from django.dispatch import Signal

#: Its last job has ended, and its findings are stored but not yet shown.
run_concluding = Signal()
