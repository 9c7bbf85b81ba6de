"""The main job, for checks of an installed copy: frames and a video in, the true boxes out."""

from itertools import islice

from service.media import encoding, scene

FRAMES = 30


def track_the_scene(client, folder):
    """Frame by frame and as an upload, each last box must cover the true one."""
    live = client.create_session(fps=scene.FPS)
    for frame in range(FRAMES):
        result = live.track(scene.image(frame), [] if frame else scene.objects())
    video = folder / "scene.mp4"
    encoding.write_video(video, islice(scene.pictures(), FRAMES))
    job = client.create_session().upload(video, scene.objects()).wait(300)
    job.save_video(folder / "tracks.mp4")
    overlap = min(
        track.box.overlap(box)
        for last in (result, *job.results(first=FRAMES - 1))
        for track, box in zip(last.tracks, scene.boxes(FRAMES - 1), strict=True)
    )
    assert overlap > 0.5, overlap
    print(f"Tracked frames and a video. The least overlap with the truth was {overlap:.2f}.")
