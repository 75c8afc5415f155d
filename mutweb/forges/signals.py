"""How the apps above this one take part in a visit. Receivers are called with `run`."""

from django.dispatch import Signal

#: Its comments have just been posted.
run_published = Signal()

#: Its commit status is being chosen. A receiver answers with the sentence that fails it, or with None.
judging_change = Signal()
