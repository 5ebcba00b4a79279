"""Faults that users can act on. Each message names the file, the fault and the remedy."""


class TunnelscopeError(Exception):
    """The root of every error that is shown to users as a plain message."""


class InputError(TunnelscopeError):
    """A file or a setting cannot be used as it is."""


class NotATunnelError(InputError):
    """A cloud was read, and holds no tunnel."""


def unreadable(path: object, fault: OSError) -> InputError:
    return InputError(f"{path} cannot be read: {fault.strerror}. Check the path and its permissions.")
