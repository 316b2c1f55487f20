"""The one error that bad input raises."""


class InputError(ValueError):
    """An argument, setting or file that cannot be used. The message names it and says what would work."""
