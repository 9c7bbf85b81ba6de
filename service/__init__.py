"""The Keepsight service: HTTP API, workers, storage, media and command line."""

import warnings

# A video's format is not known until it is open, so PyAV always leaves some options unused.
warnings.filterwarnings("ignore", "The demuxer did not use these options")
