"""The guest that the self-test runs."""
