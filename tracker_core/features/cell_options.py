"""The options of the cell features. Apart from `cells.py` so that they load without Numba."""

from tracker_core.options import Options, share, within


class CellOptions(Options):
    faint_edge: float = within(3.0, 0.1, 100)
    """Edges weaker than about this, in grey levels, are not raised to full contrast."""
    edge_cap: float = within(0.53, 0.05, 2)
    """The most that one orientation may hold of a cell."""
    palette_weight: float = within(0.87, 0, 4)
    """The weight of the palette's colours beside the edges."""
    palette_context: float = within(1.5, 1, 10)
    """The side of the region that gives the palette, over that of the box."""
    palette_blur: float = within(0.62, 0.02, 4)
    """How far a colour counts toward its neighbours in the palette."""
    luma_weight: float = within(0.36, 0.02, 4)
    """The weight of luma beside chroma, in the distance between colours."""
    foreground_weight: float = within(0.84, 0, 4)
    """The weight of the foreground probability beside the edges."""
    chroma_step: float = within(11.0, 2, 64)
    """The width of a bin of the colour histograms, in levels of red or blue less luma."""
    unseen_colour: float = share(0.33)
    """The foreground probability of a colour that neither histogram holds."""
    colour_rate: float = share(0.13)
    """How far the histograms move toward the latest picture at each of their updates."""
    surround: float = within(2.8, 1.5, 10)
    """The side of the region that gives the background's colours, over that of the box."""
