from django.apps import AppConfig
from django.db.models.signals import post_migrate, post_save


class ScoresConfig(AppConfig):
    name = "mutweb.scores"

    def ready(self) -> None:
        from mutweb.forges.signals import judging_change, run_published
        from mutweb.review.models import Vote
        from mutweb.runs.signals import run_done
        from mutweb.scores import fixes, summaries, thresholds

        run_done.connect(summaries.on_run_done)
        run_published.connect(summaries.on_published)
        judging_change.connect(thresholds.objection)
        post_save.connect(fixes.on_vote_saved, Vote)
        post_migrate.connect(summaries.on_migrated, self)
