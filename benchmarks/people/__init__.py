"""Recognising people across visits and cameras. Fills docs/people.md and part of docs/papers.md."""
