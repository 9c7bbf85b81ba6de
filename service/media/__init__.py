"""Images, videos and text files in; exports and drawings out.

Import the modules by name: this file stays empty so that the API loads no decoder that it does
not use.
"""
