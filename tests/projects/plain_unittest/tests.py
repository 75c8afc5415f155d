import unittest

import money


class MoneyTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.share = money.split(9, 2)

    def test_positive(self):
        self.assertTrue(self.share)

    def test_share(self):
        self.assertEqual(self.share, 4)

    def test_rest(self):
        for total in (4, 5):
            with self.subTest(total):
                self.assertEqual(money.rest(total, 2), total - 4)

    @unittest.skip("not yet")
    def test_skipped(self):
        self.fail()
