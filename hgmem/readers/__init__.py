"""Turns chat exports, tables and values into messages. docs/formats.md describes each format."""

from hgmem.readers.io.files import File
from hgmem.readers.io.times import parse_time
from hgmem.readers.reading import Format, Reading
from hgmem.readers.registry import formats  # Hides the subpackage, which the registry has imported by now.
from hgmem.readers.values import from_values
from hgmem.readers.walk import read

__all__ = ["File", "Format", "Reading", "formats", "from_values", "parse_time", "read"]
