"""What belongs to the whole picture: camera motion, the motion detector, zones and lines."""
