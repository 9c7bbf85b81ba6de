"""The methods that follow a track from frame to frame, behind one protocol."""
