"""The entry point for a WSGI server other than the one in `mutweb serve`."""

from django.core.handlers.wsgi import WSGIHandler

from mutweb.installation import load_pages, start_django

start_django()
load_pages()
application = WSGIHandler()
