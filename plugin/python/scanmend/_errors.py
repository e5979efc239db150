"""The exceptions that scanmend raises."""


class Error(Exception):
    """The base of them all."""


class ArgumentError(Error, ValueError):
    """An unknown name, a value out of range, or an array of the wrong shape or type."""


class InputError(Error, ValueError):
    """The geometry, or a file's contents, cannot be used."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class CancelledError(Error):
    """The job was cancelled before it ended."""


# By the C interface's ScanmendStatus.
BY_STATUS = {1: ArgumentError, 2: InputError, 3: FileError, 4: CancelledError}
