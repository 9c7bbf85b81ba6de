"""All that the `neural` engine knows of one object, and the names under which it is stored."""

from dataclasses import dataclass

from tracker_core.arrays import Doubles, Floats
from tracker_core.engines.fused.model import FusedModel
from tracker_core.stored import stored_as


@dataclass(slots=True, eq=False)
class NeuralModel(FusedModel):
    embedding: Floats = stored_as("embedding")
    """The network's template of the object, from the first frame."""
    bias: Doubles = stored_as("network_bias")
    """How the network's box differed from the first box: right, down, wider and taller."""
    last_run: Doubles = stored_as("network_turn")
    """The network's latest score, and the number of frames for which it was skipped since."""
