"""Images and video: decoding, encoding, drawing on them, and one generated clip.

Import the modules by name: this file stays empty so that the API loads no decoder that it does
not use.
"""
