from django.test import TestCase

from notes.models import add, good


class NoteTest(TestCase):
    def test_counts_good_notes(self):
        add(9)
        add(1)
        self.assertEqual(good(), 1)
