"""Real RTSP cameras, through the relay and the service, beside a plain loop."""
