"""The queues that carry requests from API processes to workers, in order for each session.

`queue.lua` has the keys and the scheduling rules.
"""
