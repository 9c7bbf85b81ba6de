"""Starts and supervises the processes of `keepsight serve`."""
