from django.conf import settings
from django.http import HttpRequest


def site_url(request: HttpRequest) -> str:
    """This server's address, with no final slash."""
    return str(settings.PUBLIC_URL) or request.build_absolute_uri("/").removesuffix("/")
