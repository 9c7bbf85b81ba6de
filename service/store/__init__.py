"""Every key and script of the state Redis, and the media store."""

from service.settings import ServiceSettings
from service.store.archive import Archive
from service.store.archiver import Archiver
from service.store.clock import SteadyClock
from service.store.connection import Database
from service.store.counts import Counts
from service.store.expiry import Expiry
from service.store.files import Files
from service.store.hand_over import HandOver
from service.store.heat import Heat
from service.store.jobs import Jobs
from service.store.sessions import Sessions
from service.store.sites import Sites
from service.store.state import States
from service.store.streams import Events, Results
from service.store.tracks import TrackRows
from service.store.visits import Visits


class Store:
    """All that lasts: sessions, their history and jobs in Redis, and files in the media store."""

    def __init__(self, settings: ServiceSettings) -> None:
        if not (settings.redis_url and settings.queue_url):
            raise SystemExit(
                "Set KEEPSIGHT_REDIS_URL and KEEPSIGHT_QUEUE_URL, "
                "or run `keepsight serve`, which starts Redis itself."
            )
        self.redis_url = settings.redis_url
        self.queue_url = settings.queue_url
        self.database = database = Database(self.redis_url)
        memory = Database(self.queue_url)
        self.files = files = Files(settings, database)
        self.sessions = sessions = Sessions(database, memory, files, settings.max_sessions)
        self.states = States(database, memory, sessions)
        self.jobs = Jobs(database, files, settings.max_pending_jobs)
        self.hand_over = HandOver(database, sessions, self.jobs)

        self.archive = archive = Archive(database, files)
        self.results = Results(database, sessions, archive, settings.history_frames)
        self.events = Events(database, sessions, archive, settings.history_events)
        self.tracks = TrackRows(database, self.states, archive, settings.history_tracks)
        self.counts = Counts(database, files, archive)
        self.heat = Heat(database, files, archive)
        self.visits = Visits(database, files)
        self.sites = Sites(database, self.visits)

        self.clock = clock = SteadyClock()
        self.expiry = Expiry(database, sessions, clock)
        histories = self.results, self.events, self.tracks
        self.archiver = Archiver(
            settings, database, files, sessions, archive, histories, self.counts, self.heat, clock
        )

    def ping(self) -> None:
        """Raise unless the state Redis and the media store answer."""
        self.sessions.ping()
        self.files.ping()
