from django.db import models


class Note(models.Model):
    stars = models.IntegerField()

    def __str__(self):
        return "note"


def add(stars):
    return Note.objects.create(stars=min(stars, 5))


def good():
    return Note.objects.filter(stars__gte=4).count()
