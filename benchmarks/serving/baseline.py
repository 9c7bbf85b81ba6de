"""What one would write instead: FastAPI, `cv2.imdecode` and OpenCV's NanoTrack, in one process.

State is in memory, and nothing is durable. Arguments: PORT WEIGHTS_FOLDER.
"""

import sys
from collections import defaultdict

import cv2
import numpy as np
import uvicorn
from fastapi import FastAPI, Request


def start_tracker(weights, image, box):
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    options = cv2.TrackerNano_Params()
    options.backbone = f"{weights}/nanotrack_backbone_sim.onnx"
    options.neckhead = f"{weights}/nanotrack_head_sim.onnx"
    tracker = cv2.TrackerNano_create(options)
    tracker.init(image, [round(value) for value in box])
    return tracker


def track_video(weights, path, boxes):
    """The loop that one would write for a file."""
    video = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    _, image = video.read()
    trackers = [start_tracker(weights, image, box) for box in boxes]
    results = []
    while (image := video.read()[1]) is not None:
        results.append([tracker.update(image) for tracker in trackers])
    return results


def application(weights):
    app = FastAPI()
    sessions = defaultdict(list)

    @app.post("/v1/sessions/{name}/frames")
    async def track(name: str, request: Request):
        image = cv2.imdecode(np.frombuffer(await request.body(), np.uint8), cv2.IMREAD_COLOR)
        boxes = [tracker.update(image)[1] for tracker in sessions[name]]
        for text in request.query_params.getlist("box"):
            boxes.append([float(value) for value in text.split(",")])
            sessions[name].append(start_tracker(weights, image, boxes[-1]))
        return {"tracks": [{"id": number, "box": box} for number, box in enumerate(boxes, 1)]}

    return app


if __name__ == "__main__":
    cv2.setNumThreads(1)
    uvicorn.run(application(sys.argv[2]), port=int(sys.argv[1]), log_level="warning")
