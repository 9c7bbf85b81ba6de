"""Every Redis key and script, and the media folder."""

from service.settings import ServiceSettings
from service.store.connection import Database
from service.store.files import Files
from service.store.history import History
from service.store.jobs import Jobs
from service.store.sessions import Sessions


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
        self.database = Database(self.redis_url)
        self.files = Files(settings.media_location, self.database)
        self.sessions = Sessions(self.database, self.files, settings.max_sessions)
        self.history = History(self.database, settings)
        self.jobs = Jobs(self.database, self.files, settings.max_pending_jobs)
