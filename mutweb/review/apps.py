from django.apps import AppConfig

from mutweb.runs.signals import run_concluding


class ReviewConfig(AppConfig):
    name = "mutweb.review"

    def ready(self) -> None:
        from mutweb.review.conclusion import conclude

        run_concluding.connect(conclude)
