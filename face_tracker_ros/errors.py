"""The one exception that bad input raises."""


class InputError(ValueError):
    """A file, parameter or image that cannot be used. The message names the cause."""
