"""The stored form of a session: named parts of JSON or raw arrays, and never pickle."""
