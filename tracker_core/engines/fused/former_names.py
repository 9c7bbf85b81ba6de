"""The names of `fused` and `neural` options in release 0.1.0, which stored sessions still hold."""

from collections.abc import Container
from typing import Any

PRESENT_NAMES = {
    "bell": "label_sigma",
    "belonging_weight": "foreground_weight",
    "best_cue": "cue_cap",
    "blob_place_gain": "blob_position_gain",
    "calm_stir": "calm_residual",
    "code_vote": "code_weight",
    "colour_say": "foreground_response",
    "colour_vote": "contrast_weight",
    "cover_guard": "occlusion_power",
    "far_merit": "prior_floor",
    "filter_vote": "filter_weight",
    "floor": "background_floor",
    "impostor_margin": "distractor_margin",
    "impostor_share": "distractor_share",
    "inertia": "step_damping",
    "kinship_vote": "histogram_weight",
    "lasting_rate": "long_term_rate",
    "lasting_share": "long_term_share",
    "lasting_template_rate": "long_term_template_rate",
    "lasting_vote": "long_term_weight",
    "lead_above": "peak_above",
    "look_alike_vote": "distractor_weight",
    "network_need": "network_adaptation",
    "network_place_gain": "network_position_gain",
    "network_rests": "network_skips",
    "network_say": "network_response",
    "network_vote": "network_weight",
    "parts_vote": "parts_weight",
    "place_gain": "position_gain",
    "plain_above": "clear_response",
    "probation": "tentative_seconds",
    "probation_below": "tentative_below",
    "rest_response": "skip_response",
    "rest_rival": "skip_second_peak",
    "rest_score": "skip_score",
    "rest_size": "skip_size",
    "rival_above": "second_peak_above",
    "rival_distance": "peak_distance",
    "rival_margin": "second_peak_margin",
    "roaming": "reach_growth",
    "shock": "quality_drop",
    "spread": "motion_sigma",
    "stir_spread": "residual_gain",
    "strange_colour": "unseen_colour",
    "swelling": "growth_bias",
    "template_vote": "template_weight",
    "toll": "distance_penalty",
    "unsure_habit": "unsure_mean_rate",
    "usual_rate": "mean_rate",
    "vote_power": "network_cue_power",
}

RETIRED_NAMES = frozenset(["audit_above", "audit_margin", "blob_need", "scale_pull"])
"""Options of heuristics that gained nothing. They are accepted, and have no effect."""


def with_present_names(values: dict[str, Any], known: Container[str]) -> dict[str, Any]:
    """`values`, with the former name of each `known` option replaced, and no retired one."""
    renamed = {name: value for name, value in values.items() if name not in RETIRED_NAMES}
    for former, present in PRESENT_NAMES.items():
        if former in values and present in known:
            if present in values:
                raise ValueError(f"{former} is the former name of {present}: give only one of them")
            renamed[present] = renamed.pop(former)
    return renamed
