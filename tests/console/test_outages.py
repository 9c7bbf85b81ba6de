"""Pages outlast the error statuses of a restart."""

from playwright.sync_api import expect

from tests.api.support import LINE, Api
from tests.docs import examples
from tests.servers import wait_for


def refuse(page, pattern, *statuses):
    """Answers the first requests that match with `statuses`."""
    for status in reversed(statuses):
        page.route(pattern, lambda route, _, status=status: route.fulfill(status=status), times=1)


def test_the_documented_event_source_outlasts_503_and_401(server, visit):
    with Api(server.url) as api:
        session = api.session(lines=[LINE])
        session.walk()
    page = visit(server.url).page
    refuse(page, "**/events?*", 503, 401)
    [follow] = examples("docs/api.md", "js")
    start = "follow(path, 'line_crossed', (event) => (window.crossed = event.line))"
    page.evaluate(f"(path) => {{ {follow}; {start}; }}", f"{session.path}/events")
    assert wait_for(lambda: page.evaluate("window.crossed")) == "door"


def test_the_console_opens_a_session_through_a_restart(server, visit):
    with Api(server.url) as api:
        session = api.session(lines=[LINE])
        session.walk()
    console = visit(server.url)
    refuse(console.page, f"**{session.path}", 503)
    refuse(console.page, "**/events?*", 503)
    console.page.evaluate("(id) => (location.hash = `session=${id}`)", session.id)
    expect(console.card("Events")).to_contain_text("door")
