"""A run's result in other tools' formats. Nothing here needs a database."""
