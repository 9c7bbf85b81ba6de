"""Which box belongs to which track, and what a match does to the track."""
