"""People in bare video: who came back, search from a second camera, drawn people, and the cost."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.multi import ours
from benchmarks.multi.sequences import PETS, Sequence
from benchmarks.people.footage import clips_in, second_camera, true_people
from benchmarks.scenes import scores_table
from benchmarks.tables import table
from tracker_core import Box, Object, people

REMEMBER = 86_400
_SAME_OBJECT = 0.5
_SCORE_BANDS = (0, 0.1), (0.1, 0.5), (0.5, 0.9), (0.9, 1.01)


def visits(shared: Path) -> str:
    clip = Sequence(shared / "data" / "multi" / PETS)
    run, truth = ours.from_bare_video(clip, remember=REMEMBER), true_people(clip)
    given = {int(row["track_id"]): int(row["person"]) or None for row in _remembered(run)}
    shared_frames = _shared_frames(run)
    by_track = {track: _most(ids) for track, ids in _grouped(shared_frames, 0).items()}
    by_id = {who: _most(tracks) for who, tracks in _grouped(shared_frames, 1).items()}
    pairs = {
        "Our tracks": [(given.get(track), truth[who]) for track, who in by_track.items()],
        "The 19 true visits": [(given.get(by_id.get(who, 0)), truth[who]) for who in truth],
    }
    reported = len(set(given.values()) - {None})
    rows = [(name, reported, *_precision_and_recall(items)) for name, items in pairs.items()]
    return table(("Pairs of", "People reported", "Precision", "Recall"), rows)


def cameras(shared: Path) -> str:
    """Each track of a clip's second half searches the visits of the first."""
    rows, bands = [], []
    for label in "person", "vehicle":
        firsts, pairs, unsigned = [], [], 0
        for clip in clips_in(shared, label):
            (before, shown), (after, wanted) = (_half(clip, second) for second in (False, True))
            site = [people.Visits(before, np.isin(before["track_id"], list(shown)))]
            known = people.count_people(site) or len(shown)
            for visit in after[np.isin(after["track_id"], list(wanted))]:
                who = wanted[visit["track_id"]]
                found = [
                    (people.score(cosine, visit["kind"], known), shown[one["track_id"]] == who)
                    for _, one, cosine in people.rank(visit, site, len(before))
                    if visit["scale"]
                ]
                pairs += found
                if who in shown.values():
                    firsts += [right for _, right in found[:1]]
                    unsigned += not found
        rows.append((f"`{label}`", len(firsts), float(np.mean(firsts)), unsigned))
        in_bands = ([same for score, same in pairs if a <= score < b] for a, b in _SCORE_BANDS)
        bands.append((f"`{label}`", *(f"{sum(band)} of {len(band)}" for band in in_bands)))
    header = "Right among results that score", "Under 0.1", "To 0.5", "To 0.9", "Above"
    searches = table(("Label", "Searches", "Right visit first", "Tracks with no signature"), rows)
    return f"{searches}\n\n{table(header, bands)}"


def drawn(shared: Path) -> str:
    clip, results = Sequence(shared / "data" / "multi" / PETS), {}
    for name, remember in ("Without `remember`", 0), ("With it", REMEMBER):
        run = ours.Run(clip, remember=remember)
        for frame, image in enumerate(clip.images()):
            boxes = clip.entrances(frame).values()
            run.update(image, objects=[Object(box, "person") for box in boxes])
        results[name] = [(clip, run.rows, run.seconds)]
    return scores_table(results)


def cost(shared: Path) -> str:
    """Two trackers take each frame in turn, so that they meet the same machine."""
    results, rows = defaultdict(list), []
    for clip in clips_in(shared):
        runs = {
            name: ours.Run(clip, "person", detector="people-vehicles", remember=remember)
            for name, remember in (("Without `remember`", 0), ("With it", REMEMBER))
        }
        for frame, image in enumerate(clip.images()):
            for run in list(runs.values())[:: 1 if frame % 2 else -1]:
                run.update(image)
        for name, run in runs.items():
            results[name].append((clip, run.rows, run.seconds))
        rows.append((clip.folder.name, *(1e3 * run.seconds / clip.length for run in runs.values())))
    rows.append(("Mean", *np.mean([row[1:] for row in rows], axis=0)))
    lines = [(name, f"{a:.1f}", f"{b:.1f}", f"{b / a - 1:+.0%}") for name, a, b in rows]
    costs = table(("CPU ms a frame", "Without `remember`", "With it", "Change"), lines)
    return f"{costs}\n\n{scores_table(results)}"


def _remembered(run: ours.Run) -> np.ndarray:
    run.tracker.settle_people()
    return run.tracker.memory.site.recorded.rows


def _half(clip: Sequence, second: bool) -> tuple[np.ndarray, dict[int, int]]:
    """The visits of half a clip, and the true person of each track that mostly shows one."""
    run = ours.Run(clip, clip.label, detector="people-vehicles", remember=REMEMBER)
    for frame, image in enumerate(clip.images()):
        if (frame >= clip.length // 2) == second:
            run.update(second_camera(image) if second else image, frame=frame)
    if second:
        width = clip.size[0]
        run.rows = [(f, track, width - x - w, y, w, h) for f, track, x, y, w, h in run.rows]
    truth, by_track = true_people(clip), _grouped(_shared_frames(run), 0)
    lengths = Counter(track for _, track, *_ in run.rows)
    shown = {t: truth[_most(ids)] for t, ids in by_track.items() if ids.total() > lengths[t] / 2}
    return _remembered(run), shown


def _shared_frames(run: ours.Run) -> Counter:
    """For each track and true id, the frames in which that id's box is the track's best match."""
    counts: Counter = Counter()
    for frame, track, *box in run.rows:
        paths = run.clip.paths.items()
        overlaps = ((Box(*box).overlap(path[frame]), who) for who, path in paths if frame in path)
        overlap, who = max(overlaps, default=(0, 0))
        if overlap >= _SAME_OBJECT:
            counts[track, who] += 1
    return counts


def _grouped(pairs: Mapping[tuple[int, int], int], side: int) -> dict[int, Counter]:
    groups: dict[int, Counter] = defaultdict(Counter)
    for pair, count in pairs.items():
        groups[pair[side]][pair[1 - side]] = count
    return groups


def _most(counts: Counter) -> int:
    return counts.most_common(1)[0][0]


def _precision_and_recall(items: list[tuple[Hashable | None, int]]) -> tuple[float, float]:
    """Of the pairs of visits, each with the person that it was given and its true one."""
    pairs = [(a[0] is not None and a[0] == b[0], a[1] == b[1]) for a, b in combinations(items, 2)]
    right = pairs.count((True, True))
    return right / sum(joined for joined, _ in pairs), right / sum(same for _, same in pairs)
