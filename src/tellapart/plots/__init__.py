"""Pictures of a test, and the report page."""
