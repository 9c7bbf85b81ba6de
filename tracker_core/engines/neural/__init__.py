"""The `neural` engine: `fused`, with the proposals of NanoTrack."""
