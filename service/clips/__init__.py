"""Tracking a whole clip, as video jobs and `keepsight track` both do."""
