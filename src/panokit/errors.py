"""What panokit raises and warns about."""


class PanokitError(ValueError):
    """Input that can't be used. The message is one line, written for the user."""


class UnsureTiltWarning(UserWarning):
    """A picture was left as it was, because its tilt is in doubt."""
