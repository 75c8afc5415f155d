"""Making a project: what the API and the guided form both check."""
