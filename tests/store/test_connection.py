from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from redis.exceptions import ResponseError

from service.store.connection import Database


def test_threads_that_start_together_share_one_client(servers, state):
    database, together = Database(servers.state.url), Barrier(8)
    state.config_resetstat()

    def first_call(number):
        together.wait()
        return database.call("ECHO", number)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(first_call, range(8))) == [b"%d" % number for number in range(8)]
    assert state.info("commandstats")["cmdstat_info"]["calls"] == 1  # Each new client asks once.


def test_an_error_in_a_batch_leaves_no_reply_for_the_next_call(servers, state):
    database = Database(servers.state.url)
    with pytest.raises(ResponseError, match="not an integer"):
        database.batch([("SET", "a", "text"), ("INCR", "a"), ("SET", "b", 2)])
    assert database.call("GET", "b") == b"2"


def test_a_connection_that_the_server_closed_while_idle_is_opened_again(servers, state):
    database = Database(servers.state.url)
    state.client_kill_filter(_id=database.call("CLIENT", "ID"))
    assert database.call("ECHO", "again") == b"again"
