"""Pictures of a memory: the explorer page, a neighbourhood for notebooks, and plots over time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hgmem.errors import HgmemError
from hgmem.graph import View

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(view: View, user_id: str, what: str, subject_id: str | None) -> Figure:
    """Plot the events or the preferences of one person: by default the owner, or everybody if there is none."""
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise HgmemError("Plots need matplotlib. Run `pip install 'hgmem[notebook]'`.") from None
    from hgmem.explore import plots

    return plots.draw(view, what, subject_id)
