"""The Celery app. The web server imports it only to send messages."""

from celery import Celery

WORK_TASK = "mutweb.work"

app = Celery("mutweb", include=["mutweb_worker.tasks", "mutweb_worker.signals"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.add_defaults(
    {
        "task_default_queue": "cpu",
        "task_ignore_result": True,
        # Together these keep a busy worker from holding jobs that an idle one could take.
        "task_acks_late": True,
        "worker_prefetch_multiplier": 1,
        "worker_enable_remote_control": False,
        "worker_hijack_root_logger": False,
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
    }
)
