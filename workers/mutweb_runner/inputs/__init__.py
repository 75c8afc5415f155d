"""The search for inputs: this records the tests' own, tries others, and checks new tests."""
