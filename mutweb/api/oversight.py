"""The inbox and the queue."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb.accounts.signed_in import site_url, user_of
from mutweb.api.lists import ComputedList
from mutweb.oversight import queue
from mutweb.oversight.inbox import Item, Need, items_for


class ItemSerializer(serializers.Serializer[Item]):
    need = serializers.ChoiceField(Need.choices)
    project = serializers.IntegerField(source="project.pk")
    run = serializers.IntegerField(source="run.pk", allow_null=True)
    title = serializers.CharField()
    comments = serializers.IntegerField(allow_null=True)
    since = serializers.DateTimeField()
    url = serializers.SerializerMethodField()

    def get_url(self, item: Item) -> str:
        return site_url(self.context["request"]) + item.path


class NeedSerializer(serializers.Serializer[Any]):
    need = serializers.ChoiceField(Need.choices, required=False)


class WorkerSerializer(serializers.Serializer[queue.ShownWorker]):
    name = serializers.CharField()
    answering = serializers.BooleanField()
    queues = serializers.ListField(child=serializers.CharField())
    concurrency = serializers.IntegerField()
    cores = serializers.IntegerField()
    gpus = serializers.ListField(child=serializers.CharField())
    sandboxed = serializers.BooleanField()
    seen_at = serializers.DateTimeField()


class LoadSerializer(serializers.Serializer[queue.Load]):
    queue = serializers.CharField()
    workers = serializers.IntegerField()
    running = serializers.IntegerField()
    waiting = serializers.IntegerField()
    longest_wait_seconds = serializers.FloatField(allow_null=True)
    median_wait_seconds = serializers.FloatField(allow_null=True)


class QueueSerializer(serializers.Serializer[dict[str, Any]]):
    workers = WorkerSerializer(many=True)
    queues = LoadSerializer(many=True)


class QueuedJobSerializer(serializers.Serializer[queue.ShownJob]):
    queue = serializers.CharField()
    state = serializers.CharField()
    waited_seconds = serializers.FloatField()
    running_seconds = serializers.FloatField(allow_null=True)
    run = serializers.IntegerField(source="run.pk", allow_null=True, help_text="Null for another team's.")
    step = serializers.CharField(allow_null=True)
    stage = serializers.CharField(allow_null=True)
    done = serializers.IntegerField(allow_null=True)
    total = serializers.IntegerField(allow_null=True)


class Inbox(ComputedList):
    serializer_class = ItemSerializer

    @extend_schema(parameters=[NeedSerializer], responses=ItemSerializer(many=True))
    def get(self, request: Request) -> Response:
        asked = NeedSerializer(data=request.query_params)
        asked.is_valid(raise_exception=True)
        need = asked.validated_data.get("need")
        return self.listed([item for item in items_for(user_of(request)) if need in (None, item.need)])


class Queue(APIView):
    serializer_class = QueueSerializer

    def get(self, request: Request) -> Response:
        workers = queue.workers(user_of(request))
        return Response(QueueSerializer({"workers": workers, "queues": queue.loads(workers)}).data)


class QueuedJobs(ComputedList):
    serializer_class = QueuedJobSerializer

    @extend_schema(responses=QueuedJobSerializer(many=True))
    def get(self, request: Request) -> Response:
        jobs = queue.shown_jobs(list(self.paginate_queryset(queue.unfinished_jobs()) or ()), user_of(request))
        return self.get_paginated_response(self.get_serializer(jobs, many=True).data)
