from django.urls import include, path

from mutweb.api.health import health

urlpatterns = [
    path("healthz", health),
    path("api/v1/", include("mutweb.api.urls")),
    path("", include("mutweb.pages.urls")),
]

handler404 = "mutweb.pages.errors.not_found"
