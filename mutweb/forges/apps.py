from django.apps import AppConfig


class ForgesConfig(AppConfig):
    name = "mutweb.forges"

    def ready(self) -> None:
        from mutweb.forges.pulls import claim, wake_for_run
        from mutweb.runs.signals import run_ended, run_requested

        run_requested.connect(claim)
        run_ended.connect(wake_for_run)
