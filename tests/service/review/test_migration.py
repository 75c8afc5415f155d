import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from mutweb.review.steering import steering_of
from mutweb.review.weights import weights_of
from mutweb_engine.settings import Settings
from tests.service.builders import finished_run, mutant


def test_votes_from_the_first_release_still_count(project, member):
    def migrate(choose):
        connection.check_constraints()
        executor = MigrationExecutor(connection)
        return executor.migrate(choose(executor.loader.graph)).apps

    old = migrate(lambda graph: [("review", "0001_initial")])
    fields = {"fingerprint": mutant().id, "operator": "relational", "choice": "not_useful"}
    old.get_model("review", "Vote").objects.create(project_id=project.pk, user_id=member.pk, **fields)
    migrate(lambda graph: graph.leaf_nodes())

    assert weights_of(project) == {"relational": pytest.approx(0.8)}
    run = finished_run(project, [mutant(gap="a gap that the vote never knew")], settings=Settings())
    assert steering_of(run).rejected == {mutant().id}
    assert not run.findings.get().commented
