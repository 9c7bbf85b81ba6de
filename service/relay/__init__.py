"""Relays cameras to a server, and their events to whoever needs them.

`site` runs the cameras of a file that `config` reads, each as a `relay`. Pictures come from `live`
or `recorded`, and pass `thinning`. Events leave through `forwarding`, and counts through `status`.
"""
