"""Han et al., sections 5.1 and 5.2: the DER of AdaSR and of simpler trackers."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.papers.claims import claims_table, less_error
from benchmarks.papers.filters import kalman_tracker, particle_tracker
from benchmarks.single import each_clip
from benchmarks.tables import table
from service.evaluation.datasets import AnnotatedClip, find_clips
from service.evaluation.runs import run_clip
from tracker_core import Box, metrics

PAPERS_CLIPS = "RedTeam", "caviar_Browse1", "caviar_Fight_Chase"
OCCLUDED_CLIPS = "Caviar1", "David3", "FaceOcc1", "FaceOcc2", "Sail", "Walking2"
PAPERS_DER = 0.1

OURS = "`adasr`"
_NO_CODE = {"anchor": 1, "code_weight": 0}
VARIANTS = {
    OURS: {},
    "Colour histograms alone": _NO_CODE | {"colour_weight": 1},
    "HOGC with no sparse code": _NO_CODE,
    "No Kalman filter on the code": {"code_noise": 1e6},
}
FILTERS = {"Kalman tracker": kalman_tracker, "Particle tracker": particle_tracker}


def measure(shared: Path, jobs: int) -> dict[str, str]:
    clips = find_clips(shared / "data" / "single", PAPERS_CLIPS + OCCLUDED_CLIPS)
    errors = dict(zip((clip.name for clip in clips), each_clip(_errors, clips, jobs), strict=True))

    def of(tracker: str, names: Sequence[str]) -> dict[str, float]:
        return {name: errors[name][tracker] for name in names}

    def beats(claim: str, tracker: str, names: Sequence[str] = PAPERS_CLIPS):
        return less_error(claim, of(OURS, names), of(tracker, names), ".3f")

    def figures(names: Sequence[str]) -> str:
        columns = {tracker: of(tracker, names).values() for tracker in VARIANTS | FILTERS}
        rows = [[tracker, *values, fmean(values)] for tracker, values in columns.items()]
        return table(["DER", *names, "Mean"], rows)

    mean = fmean(of(OURS, PAPERS_CLIPS).values())
    claims = [
        ("Mean DER is 0.04 to 0.10", f"{mean:.3f}", "yes" if mean <= PAPERS_DER else "no"),
        beats("Lower DER than colour histograms", "Colour histograms alone"),
        beats("Lower DER than HOGC alone", "HOGC with no sparse code"),
        beats("Filtering the code lowers DER", "No Kalman filter on the code"),
        beats("Under occlusion, lower than HOGC alone", "HOGC with no sparse code", OCCLUDED_CLIPS),
        beats("Under occlusion, lower than a Kalman tracker", "Kalman tracker", OCCLUDED_CLIPS),
        beats("Under occlusion, lower than a particle tracker", "Particle tracker", OCCLUDED_CLIPS),
    ]
    return {
        "han-claims": claims_table(claims),
        "han": figures(PAPERS_CLIPS),
        "han-occlusion": figures(OCCLUDED_CLIPS),
    }


def _errors(clip: AnnotatedClip) -> dict[str, float]:
    pictures, first = list(clip.pictures()), Box(*clip.truth[0].tolist())
    boxes = {
        name: run_clip(clip, pictures, engine="adasr", engine_options=options).boxes
        for name, options in VARIANTS.items()
    }
    boxes |= {name: track(pictures, first) for name, track in FILTERS.items()}
    return {name: metrics.score(found, clip.truth).der for name, found in boxes.items()}
