"""People in bare video: who came back, search from a second camera, drawn people, and the cost."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.multi import ours
from benchmarks.multi.sequences import PETS, Sequence
from benchmarks.people.footage import COPIES, Copy, clips_in, second_camera, true_people
from benchmarks.scenes import scores_table
from benchmarks.tables import table
from tracker_core import Box, Tracker, people

REMEMBER = 86_400
_WITHOUT = "Without the embedder"
_SAME_OBJECT = 0.5
_SCORE_BANDS = (0, 0.1), (0.1, 0.5), (0.5, 0.9), (0.9, 1.01)


def visits(shared: Path) -> str:
    rows = []
    for change in COPIES:
        clip = Copy(shared / "data" / "multi" / PETS, change)
        run, truth = ours.from_bare_video(clip, remember=REMEMBER), true_people(clip)
        given = {int(row["track_id"]): int(row["person"]) or None for row in _remembered(run)}
        shared_frames = _shared_frames(run)
        tracks = [
            (given.get(t), truth[_most(ids)]) for t, ids in _grouped(shared_frames, 0).items()
        ]
        by_id = {who: _most(each) for who, each in _grouped(shared_frames, 1).items()}
        true_visits = [(given.get(by_id.get(who, 0)), truth[who]) for who in truth]
        pairs = (
            "{:.2f} / {:.2f}".format(*_precision_and_recall(one)) for one in (tracks, true_visits)
        )
        rows.append((change.capitalize(), len(set(given.values()) - {None}), *pairs))
    header = "Copy", "People reported", "Precision / recall: pairs of tracks", "Of true visits"
    return table(header, rows)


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
                    firsts.append(bool(found) and found[0][1])
                    unsigned += not found
        rows.append((f"`{label}`", len(firsts), float(np.mean(firsts)), unsigned))
        in_bands = ([same for score, same in pairs if a <= score < b] for a, b in _SCORE_BANDS)
        bands.append((f"`{label}`", *(f"{sum(band)} of {len(band)}" for band in in_bands)))
    header = "Right among results that score", "Under 0.1", "To 0.5", "To 0.9", "Above"
    searches = table(("Label", "Searches", "Right visit first", "Misses with no signature"), rows)
    return f"{searches}\n\n{table(header, bands)}"


def drawn(shared: Path) -> str:
    clip, results = Sequence(shared / "data" / "multi" / PETS), {}
    for name, embeds in (_WITHOUT, False), ("With it", True):
        run = _run(clip, embeds)
        for frame, image in enumerate(clip.images()):
            run.update(image, objects=list(clip.entrances(frame).values()))
        results[name] = [(clip, run.rows, run.seconds)]
    return scores_table(results)


def cost(shared: Path) -> str:
    """The trackers take each frame in turn, so that they meet the same machine."""
    results, settings = defaultdict(list), {"label": "person", "detector": "people-vehicles"}
    for clip in clips_in(shared):
        Tracker(detector="people-vehicles").update(next(clip.images()))  # Compiles for its size.
        runs = {
            _WITHOUT: _run(clip, False, **settings),
            "With it": _run(clip, True, **settings),
            "And `remember`": _run(clip, True, remember=REMEMBER, **settings),
        }
        for frame, image in enumerate(clip.images()):
            for run in list(runs.values())[:: 1 if frame % 2 else -1]:
                run.update(image)
        for name, run in runs.items():
            results[name].append((clip, run.rows, run.seconds))
    times = np.array([[1e3 * s / clip.length for clip, _, s in runs] for runs in results.values()])
    names = [*(clip.folder.name for clip, *_ in results[_WITHOUT]), "Mean"]
    rows = [
        (name, f"{base:.1f}", *(f"{one / base - 1:+.0%}" for one in others))
        for name, (base, *others) in zip(names, [*times.T, times.mean(axis=1)], strict=True)
    ]
    return f"{table(('CPU ms a frame', *results), rows)}\n\n{scores_table(results)}"


def _run(clip: Sequence, embeds: bool, **settings: Any) -> ours.Run:
    run = ours.Run(clip, **settings)
    if not embeds:
        run.tracker.memory.profiles.weights.installed = lambda _: False
    return run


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
