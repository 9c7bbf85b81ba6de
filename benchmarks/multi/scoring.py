"""Scores runs with TrackEval, in the peers' environment (see `benchmarks.peers.call`)."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import trackeval

from benchmarks.multi.sequences import Row


def score(folder: Path, rows: list[Row]) -> dict[str, float]:
    quiet = {"PRINT_CONFIG": False}
    with TemporaryDirectory() as results:
        path = Path(results, "run", "data", f"{folder.name}.txt")
        path.parent.mkdir(parents=True)
        lines = (",".join(map(str, (frame + 1, *rest, 1, -1, -1, -1))) for frame, *rest in rows)
        path.write_text("\n".join(lines), encoding="utf-8")
        dataset = trackeval.datasets.MotChallenge2DBox(
            {
                "GT_FOLDER": str(folder.parent),
                "TRACKERS_FOLDER": results,
                "BENCHMARK": "MOT16" if folder.name.startswith("MOT16") else "MOT15",
                "SEQ_INFO": {folder.name: None},
                "SKIP_SPLIT_FOL": True,
                **quiet,
            }
        )
        raw = dataset.get_raw_seq_data("run", folder.name)
    data = dataset.get_preprocessed_seq_data(raw, "pedestrian")
    return {
        "hota": 100 * float(trackeval.metrics.HOTA().eval_sequence(data)["HOTA"].mean()),
        "idf1": 100 * float(trackeval.metrics.Identity(quiet).eval_sequence(data)["IDF1"]),
        "switches": int(trackeval.metrics.CLEAR(quiet).eval_sequence(data)["IDSW"]),
    }


if __name__ == "__main__":
    print(json.dumps([score(Path(folder), rows) for folder, rows in json.load(sys.stdin)]))
