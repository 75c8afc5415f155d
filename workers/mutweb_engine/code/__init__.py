"""The `code` analysis: mutants of Python source, judged by the project's tests."""
