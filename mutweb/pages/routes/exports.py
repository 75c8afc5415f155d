from django.urls import path

from mutweb.pages import exports

urlpatterns = [
    path("runs/<int:pk>/exports/<str:format>/", exports.export, name="run-export"),
]
