"""The queue that carries requests from API processes to workers, in order for each session."""
