"""The tracks of a session: their Kalman filters, life cycle, manual edits and reports."""
