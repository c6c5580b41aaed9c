"""Every error that a user can cause. A message names the file, the place and the remedy."""


class ContrafactError(Exception):
    """The root of all errors that bad input or an impossible request can raise."""


class ReadError(ContrafactError):
    """A score, style or study cannot be read."""


class WriteError(ContrafactError):
    """A file cannot be written."""


class RequestError(ContrafactError):
    """An option or a combination of options cannot be met."""


class SearchError(ContrafactError):
    """A method used up its search; the message names the bars and the constraint."""


class CancelledError(ContrafactError):
    """The user stopped the work."""
