"""A report that `mutweb run` made elsewhere."""

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb import limits
from mutweb.accounts.models import Role
from mutweb.accounts.signed_in import user_of
from mutweb.api.parsers import raw_body
from mutweb.api.runs import RunSerializer
from mutweb.projects.access import project_for
from mutweb.runs import uploads


class Uploads(APIView):
    @extend_schema(request={"application/json": OpenApiTypes.OBJECT}, responses={201: RunSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """The body is the file of `mutweb run --json`. It may add `sources`: each file's text, by path."""
        project = project_for(request, pk, Role.MEMBER)
        try:
            upload = uploads.read(raw_body(request, limits.UPLOAD_BYTES))
        except uploads.Unreadable as error:
            raise ParseError(str(error)) from None
        run = uploads.store(project, user_of(request), upload)
        return Response(RunSerializer(run, context={"request": request}).data, status=201)
