from tests.api.support import Api, Session, ok, refused
from tests.servers import wait_for

SECRET = "a-long-enough-secret"


def test_sessions_from_before_the_keys_are_reported_and_handed_over(stack):
    keys = {"KEEPSIGHT_API_KEYS": f"shop:{SECRET}"}
    with Api(stack.api("open").url) as api:
        door = ok(api.session(id="door", fps=7).get())
        api.session(id="taken")
    with Api(stack.api("locked", keys).url, SECRET) as api:
        wait_for(lambda: "2 sessions were made without a key" in stack.log("locked"))
        assert "keepsight hand-over shop" in stack.log("locked")
        refused(Session(api, "door").get(), 404, "session_not_found")
        own = ok(api.session(id="taken").get())

        assert stack.keepsight("typo", "hand-over", "shopp", env=stack.env | keys).wait(60) == 1
        assert stack.keepsight("command", "hand-over", "shop", env=stack.env).wait(60) == 1
        assert "already has a session 'taken'" in stack.log("command")
        assert (ok(Session(api, "door").get()), ok(Session(api, "taken").get())) == (door, own)


def test_it_finds_the_redis_of_a_running_serve(server, processes):
    options = "shop", "--from", "nobody", "--data-dir", server.data_dir
    assert processes.keepsight("command", "hand-over", *options).wait(60) == 0
    assert "0 of 0" in processes.log("command")
