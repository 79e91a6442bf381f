"""The guest that the sandbox tests run."""
