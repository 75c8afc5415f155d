"""The runner's part in the search for inputs: it records the tests' own, tries others, and checks new tests."""
