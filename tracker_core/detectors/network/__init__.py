"""A detection network that looks only when and where the tracks and the picture call for it."""
