"""Which track is which: assignment, recognition and the life cycle."""
