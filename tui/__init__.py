"""The terminal app and the headless commands."""
