"""What the search needs in a Django project. The Django here is always the project's own."""
