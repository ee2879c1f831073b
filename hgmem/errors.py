"""The errors that hgmem raises on purpose. Each message gives the cause and the remedy."""


class HgmemError(Exception):
    """Base of every error that a caller is expected to handle."""


class InputError(HgmemError):
    """A file, message or argument cannot be used as given."""


class StoreError(HgmemError):
    """The database cannot be opened, reached or written."""


class ModelError(HgmemError):
    """A model cannot be fetched or loaded, or is not the one the store was built with."""


class QueryError(HgmemError):
    """A Cypher query is wrong, not read-only, or past a limit."""
