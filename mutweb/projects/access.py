from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from mutweb.accounts import roles
from mutweb.accounts.models import Role
from mutweb.accounts.signed_in import user_of
from mutweb.projects.models import DeclaredModel, Project


def project_for(request: HttpRequest, pk: int, least: Role = Role.VIEWER) -> Project:
    """404 for an outsider, and 403 for a member under that role."""
    project = get_object_or_404(Project.visible_to(user_of(request)), pk=pk)
    if least != Role.VIEWER:
        roles.require(user_of(request), project.team_id, least)
    return project


def model_for(request: HttpRequest, pk: int, least: Role = Role.VIEWER) -> DeclaredModel:
    visible = DeclaredModel.objects.filter(project__in=Project.visible_to(user_of(request)))
    model = get_object_or_404(visible.select_related("project__team"), pk=pk)
    if least != Role.VIEWER:
        roles.require(user_of(request), model.project.team_id, least)
    return model
