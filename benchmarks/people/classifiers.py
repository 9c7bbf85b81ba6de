"""Deciding whose a signature is: strangers among many people, and sparse codes against means."""

import csv
from collections import defaultdict
from pathlib import Path
from time import process_time

import cv2
import numpy as np

from benchmarks.people.footage import clips_in, second_camera, true_people
from benchmarks.tables import table
from tracker_core import people
from tracker_core.appearance.adasra import CommonSet
from tracker_core.appearance.options import SampleOptions
from tracker_core.appearance.sample_set import SampleCoder, SampleSet, unit
from tracker_core.frame import Frame
from tracker_core.networks.embedding import load_embedder
from tracker_core.people.signatures import crop
from tracker_core.people.site import recognise
from tracker_core.people.visits import signed

_SAMPLES, _QUERY_VIEWS = 8, 3
_LEAST_FRAMES, _LEAST_HEIGHT = 24, 30
_FALSE_JOINS = 0.05


def strangers(shared: Path) -> str:
    """A visit is one person's crops from one camera. Each meets a site without its person."""
    folder, views = shared / "data" / "people" / "Market1501-300", defaultdict(list)
    labels = (folder / "labels.tsv").read_text(encoding="utf-8").splitlines()
    for row in csv.DictReader(labels, delimiter="\t"):
        vector = load_embedder().embed(cv2.imread(str(folder / row["file"])))
        views[int(row["person"]), row["camera"]].append(vector)
    visits = np.array([signed(np.sum(each, axis=0)) for each in views.values()], people.VISIT)
    site = visits.copy()
    site["person"], site["track_id"] = [who for who, _ in views], range(len(views))
    rows = []
    for count in 10, 300:
        groups = np.unique(site["person"], return_inverse=True)[1] // count
        joined = [
            recognise(visit, [people.Visits(site, (groups == group) & (site["person"] != who))], ())
            for visit, who, group in zip(visits, site["person"], groups, strict=True)
        ]
        rows.append((count, len(joined), f"{np.mean([one is not None for one in joined]):.1%}"))
    return table(("People", "Strangers' visits", "Given a known person's id"), rows)


def compare(shared: Path) -> str:
    samples, queries = _embeddings(shared)
    coder = SampleCoder(SampleOptions(tolerance=0.3, most_nonzero=20))
    sets = {who: _sample_set(atoms) for who, atoms in enumerate(samples)}
    means = np.array([unit(atoms.sum(axis=0)) for atoms in samples])
    known, absent, seconds = defaultdict(list), defaultdict(list), defaultdict(float)
    for who, query in enumerate(queries):
        for outcomes, keys in (known, list(sets)), (absent, [k for k in sets if k != who]):
            common = CommonSet({key: sets[key] for key in keys}, coder)
            references = np.array([common.encode(means[key]) for key in keys])
            methods = {
                "Nearest mean": lambda q=query, k=keys: -(means[k] @ q),
                "SRC (eq. 10)": lambda q=query, c=common: c.residuals(c.encode(q), q),
                "AdaSRA (eq. 9)": lambda q=query, c=common, r=references: c.distances(
                    c.encode(q), r
                ),
                "AdaSRA on each person's summed coefficients": (
                    lambda q=query, c=common, r=references: c.distances(c.encode(q), r, pooled=True)
                ),
            }
            for name, costs_of in methods.items():
                started, costs = process_time(), costs_of()
                seconds[name] += process_time() - started
                outcomes[name].append((costs.min(), keys[costs.argmin()] == who))
    rows = []
    for name, results in known.items():
        limit = np.quantile([cost for cost, _ in absent[name]], _FALSE_JOINS)
        joined = [right and cost < limit for cost, right in results]
        named = [right for _, right in results]
        rows.append(
            (name, np.mean(named), np.mean(joined), f"{500 * seconds[name] / len(named):.2f}")
        )
    header = f"Among {len(queries)} people", "Named rightly", "Joined, at 5% of strangers", "ms"
    return table(header, rows)


def _sample_set(atoms: np.ndarray) -> SampleSet:
    """A sample set that is only a dictionary: its stored samples cannot be negative."""
    nothing = np.zeros(0)
    return SampleSet(nothing, nothing, nothing, nothing, nothing, atoms)


def _embeddings(shared: Path) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each person, views of the first third of their true boxes, and a mean of the last's."""
    samples, queries = defaultdict(list), defaultdict(list)
    for clip in clips_in(shared):
        boxes, wanted = defaultdict(list), defaultdict(list)
        for true_id, who in true_people(clip).items():
            boxes[who] += [
                one for one in clip.paths[true_id].items() if one[1].height >= _LEAST_HEIGHT
            ]
        for who, path in boxes.items():
            if len(path) >= _LEAST_FRAMES:
                path.sort(key=lambda one: one[0])
                for is_query, span, count in (
                    (0, (0.05, 0.33), _SAMPLES),
                    (1, (0.67, 0.95), _QUERY_VIEWS),
                ):
                    for share in np.linspace(*span, count):
                        frame, box = path[int(share * len(path))]
                        wanted[frame].append((is_query, (clip.folder.name, who), box))
        for frame, image in enumerate(clip.images()):
            for is_query, who, box in wanted[frame]:
                picture = crop(Frame(image), box).copy()
                vector = load_embedder().embed(second_camera(picture) if is_query else picture)
                (queries if is_query else samples)[who].append(vector)
    return [np.array(one) for one in samples.values()], [
        unit(np.sum(queries[who], 0)) for who in samples
    ]
