"""The exceptions, one for each kind of the library's errors."""


class Error(Exception):
    """Why something could not be done. `str` of it also shows the place and the source line."""

    message: str = ""
    #: The place of the rule that rejected, or of the text at fault.
    file: str | None = None
    line: int | None = None
    column: int | None = None
    #: The input and its dimension that a rejection is about, where it is about one.
    input: int | None = None
    dimension: int | None = None
    #: Loading rules reports every mistake. These are the ones after the first.
    others: tuple["Error", ...] = ()


class RejectedError(Error, ValueError):
    """The op cannot run on these inputs or attribute values."""


class RuleError(Error):
    """A mistake in a rule, found when it was loaded or run."""


class LimitError(Error):
    """A limit was passed; the message names it."""


class UsageError(Error, ValueError):
    """An unknown op or attribute, or an attribute of the wrong kind."""


class MalformedError(Error, ValueError):
    """Text or a model that cannot be parsed."""


class FileError(Error, OSError):
    """A file that cannot be read or written."""


# In the order of dimly::Error::Kind.
KINDS = (RejectedError, RuleError, LimitError, UsageError, MalformedError, FileError)


def make_error(
    kind: int,
    text: str,
    message: str,
    file: str,
    line: int,
    column: int,
    input: int | None,
    dimension: int | None,
) -> Error:
    """The extension calls this for each of its errors."""
    error = KINDS[kind](text.rstrip("\n"))
    error.message = message
    error.file, error.line, error.column = file or None, line or None, column or None
    error.input, error.dimension = input, dimension
    return error


def combine(errors: tuple[Error, ...]) -> Error:
    """The first error, made to tell of the others too."""
    first = errors[0]
    first.args = ("\n".join(map(str, errors)),)
    first.others = errors[1:]
    return first
