"""Relays a camera to a server, and its events to whoever needs them."""
