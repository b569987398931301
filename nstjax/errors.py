"""The errors that are the user's to fix, and that the command line reports in one line."""


class NstjaxError(Exception):
    """Base of the errors below."""


class InputError(NstjaxError, ValueError):
    """A file, array or option cannot be used. The message names it."""


class DivergenceError(NstjaxError, FloatingPointError):
    """A loss is not finite. The message names the step and the term."""


class Stopped(KeyboardInterrupt):
    """A signal ended a training run, after it was saved."""

    def __init__(self, message: str, signal: int) -> None:
        super().__init__(message)
        self.signal = int(signal)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended the work. Pictures that were begun have been saved, and are in `pictures`."""

    def __init__(self, pictures: list) -> None:
        super().__init__()
        self.pictures = pictures
