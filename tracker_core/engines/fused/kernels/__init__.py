"""The compiled loops of the `fused` engine. Each is tested against a plain reference."""
