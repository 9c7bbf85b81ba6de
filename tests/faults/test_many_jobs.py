"""More jobs than a worker keeps open."""

import time
from types import SimpleNamespace

from service.queue.broker import Broker
from service.queue.receiver import Delivery
from service.settings import ServiceSettings
from service.store import Store
from service.store.jobs import Job, job_id_for, video_in
from service.store.keys import SessionKey
from service.worker import jobs
from service.worker.loop import Turn
from tests.media import samples

JOBS, FRAMES = 7, 25


def test_jobs_that_take_turns_are_seldom_opened_again(stack, monkeypatch):
    urls = {"redis_url": stack.state.url, "queue_url": stack.queue.url}
    settings = ServiceSettings(**urls, data_dir=stack.data_dir, job_commit_seconds=1e-6)
    store, openings, read_frames = Store(settings), [], jobs.read_frames

    def slow_to_open(*arguments):
        openings.append(arguments)
        time.sleep(0.05)
        return read_frames(*arguments)

    monkeypatch.setattr(jobs, "read_frames", slow_to_open)
    made, clip = [], samples.video(container="mpegts")
    for number in range(JOBS):
        session, _ = store.sessions.create(key := SessionKey("", str(number)), {"ttl": None})
        store.files.write(video_in(session.incarnation), clip)
        names = job_id_for(key, "", None), key.owner, key.id, session.incarnation
        job = Job(*names, "", [], None, None, None, False, None)
        made.append(store.jobs.create(job, store.sessions, session.incarnation))

    handle = jobs.JobHandler(
        settings, store, Broker(store.queue_url), SimpleNamespace(requested=False)
    )
    waiting = [Delivery("", job.session_key.name, 0, True, b"") for job in made]
    while waiting:
        waiting = [each for each in waiting if handle(each) is Turn.UNFINISHED]
    assert [store.jobs.read("", job.id).frames_done for job in made] == [FRAMES] * JOBS
    assert len(openings) <= 3 * JOBS  # One for each turn would be 25 for each job.
