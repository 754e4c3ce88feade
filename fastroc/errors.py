"""The error and the warning that users catch."""


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the way out."""


class UndefinedWarning(RuntimeWarning):
    """A metric is NaN because the data does not define it, or is infinite."""


class InfiniteLossWarning(UndefinedWarning):
    """The one such warning that the command shows, since its summary has no words of its own for it."""
