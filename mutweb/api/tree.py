"""A project's score by folder, file and owner, and a file's source."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from mutweb.api.lists import ComputedList
from mutweb.projects.access import project_for
from mutweb.runs.access import visible_run
from mutweb.runs.models import RunFile
from mutweb.scores import tree


class EntrySerializer(serializers.Serializer[tree.Entry]):
    kind = serializers.ChoiceField(["folder", "file", "owner"])
    path = serializers.CharField(help_text="From the repository's root, or the owner's name.")
    files = serializers.IntegerField()
    test_strength = serializers.FloatField(source="tally.test_strength", allow_null=True)
    change = serializers.FloatField(allow_null=True, help_text="Since the scored commit before.")
    caught = serializers.IntegerField(source="tally.caught")
    survived = serializers.IntegerField(source="tally.survived")
    uncovered = serializers.IntegerField(source="tally.uncovered")
    skipped = serializers.IntegerField(source="tally.skipped")
    owners = serializers.ListField(child=serializers.CharField())


class WhichRunSerializer(serializers.Serializer[Any]):
    run = serializers.IntegerField(
        min_value=1, max_value=2**63 - 1, required=False, help_text="Not the latest."
    )


class BrowsingSerializer(WhichRunSerializer):
    folder = serializers.CharField(allow_blank=True, default="")
    owner = serializers.CharField(allow_blank=True, default="")
    search = serializers.CharField(allow_blank=True, default="", help_text="Gives files at any depth.")
    order = serializers.ChoiceField(list(tree.ORDERS), default="name")


class RunFileSerializer(serializers.ModelSerializer[RunFile]):
    class Meta:
        model = RunFile
        fields = ["id", "path", "old_path", "change", "added", "removed", "omitted"]


class RunFileTextSerializer(RunFileSerializer):
    class Meta(RunFileSerializer.Meta):
        fields = [*RunFileSerializer.Meta.fields, "hunks", "source"]


class _Entries(ComputedList):
    serializer_class = EntrySerializer

    def browse(self, asking: type[WhichRunSerializer]) -> tuple[tree.Tree, dict[str, Any]]:
        project, asked = project_for(self.request, self.kwargs["pk"]), asking(data=self.request.query_params)
        asked.is_valid(raise_exception=True)
        options = dict(asked.validated_data)
        if not (summary := tree.summary_to_browse(project, options.pop("run", None))):
            raise NotFound("This project has no such whole-project run. Start one with no `base`.")
        return tree.Tree(summary), options


class Files(_Entries):
    @extend_schema(parameters=[BrowsingSerializer], responses=EntrySerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        found, options = self.browse(BrowsingSerializer)
        return self.listed(found.children(options.pop("folder").strip("/"), **options))


class Owners(_Entries):
    @extend_schema(parameters=[WhichRunSerializer], responses=EntrySerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        return self.listed(self.browse(WhichRunSerializer)[0].owners())


class RunFiles(generics.ListAPIView[RunFile]):
    queryset = RunFile.objects.none()
    serializer_class = RunFileSerializer
    filterset_fields = ["path"]

    def get_queryset(self) -> Any:
        return visible_run(self.request, self.kwargs["pk"]).files.defer("hunks", "source").order_by("path")


class RunFileText(generics.GenericAPIView[RunFile]):
    serializer_class = RunFileTextSerializer

    def get(self, request: Request, pk: int, file_id: int) -> Response:
        return Response(
            self.get_serializer(get_object_or_404(visible_run(request, pk).files, pk=file_id)).data
        )
