"""The error that means "the user can fix this"."""


class InputError(Exception):
    """A file, folder or argument cannot be used. The message names the place, the cause and the fix."""
