"""What objects look like: the papers' two models, and the galleries that decide identity."""
