"""From tracks to the events and totals of zones and lines."""
