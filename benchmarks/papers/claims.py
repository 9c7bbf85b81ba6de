"""Tables of claims, whose verdicts come from the same run as their figures."""

from collections.abc import Iterable, Mapping

from benchmarks.tables import table

Claim = tuple[str, str, str]
"""What the paper says, what we measured, and whether it held."""


def claims_table(claims: Iterable[Claim]) -> str:
    return table(["Claim", "Measured", "Held"], claims)


def less_error(
    claim: str, ours: Mapping[str, float], theirs: Mapping[str, float], form: str
) -> Claim:
    """Holds if our mean error is the lower, and only partly if that is not so on most clips."""
    means = [sum(errors.values()) / len(errors) for errors in (ours, theirs)]
    wins = sum(ours[clip] < theirs[clip] for clip in ours)
    held = (means[0] < means[1]) + (wins > len(ours) / 2)
    measured = f"{means[0]:{form}} against {means[1]:{form}}; lower on {wins} of {len(ours)} clips"
    return claim, measured, ("no", "partly", "yes")[held]
