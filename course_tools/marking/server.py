"""The marking page, on loopback and behind a token."""

import asyncio
import errno
import json
import secrets
import signal
import threading
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tornado import httpserver, netutil, web

from course_tools.grading.store.gradebook import Book
from course_tools.marking.desk import Desk, publish, templates
from course_tools.project import Course, CourseError

_PORTS = 50


def page(**values: Any) -> bytes:
    text = templates().get_template("page.html").render(nonce=secrets.token_hex(16), **values)
    return text.encode(errors="replace")


class _Office:
    """What the requests share. One thread uses the gradebook, so that reading an answer never waits for it."""

    def __init__(self, course: Course, book: Book, names: list[str]) -> None:
        self.course, self.book, self.names = course, book, names
        self.desks = {names[0]: Desk(course, book, names[0])}
        self.clerk = ThreadPoolExecutor(1)
        self.token = secrets.token_hex(24)
        # Other users can read a browser's arguments, so the browser is started with a token that works once.
        self.tickets = {secrets.token_hex(24)}

    def act(self, name: str, action: str, body: bytes) -> Any:
        if name not in self.desks:
            self.desks[name] = Desk(self.course, self.book, name)
        desk, asked = self.desks[name], json.loads(body)
        if action == "save":
            return desk.save(asked)
        if action == "review":
            return desk.review(*(str(asked.get(key, "")) for key in ("hand", "stamp", "action", "person")))
        return desk.state(bool(asked.get("names")))


class _Handler(web.RequestHandler):
    def initialize(self, office: _Office) -> None:
        self.office = office

    def prepare(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("X-Frame-Options", "DENY")
        token = self.get_query_argument("token", "")
        if token in self.office.tickets:
            self.office.tickets.clear()
            self.redirect(f"/?token={self.office.token}")
        elif not secrets.compare_digest(token.encode(), self.office.token.encode()):
            self._refuse(403, "This address is not, or no longer, valid: open the one that `course mark` prints.")

    def _refuse(self, status: int, message: str) -> None:
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(message)

    def get(self, action: str) -> None:
        self.write(page(names=self.office.names))

    async def post(self, action: str) -> None:
        office, name = self.office, self.get_query_argument("assignment")
        if name not in office.names:
            return self._refuse(404, f"{name} is not graded.")
        try:
            if action == "answer" and name in office.desks:
                desk, (hand, question) = office.desks[name], json.loads(self.request.body)
                reply = desk.answer(hand, question) if question else desk.notebook(hand)
            else:
                reply = await asyncio.wrap_future(office.clerk.submit(office.act, name, action, self.request.body))
        except (CourseError, OSError) as error:
            return self._refuse(503, str(error))
        self.set_header("Content-Type", "application/json")
        self.write(json.dumps(reply, separators=(",", ":")))


def _listen(first: int) -> list[Any]:
    for port in range(first, min(first + _PORTS, 65536)):
        try:
            return netutil.bind_sockets(port, "127.0.0.1")
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise
    raise CourseError(f"No port from {first} on is free: name another with --port.")


async def _run(office: _Office, port: int, browser: bool) -> None:
    routes = [(r"/(|state|answer|save|review)", _Handler, {"office": office})]
    sockets, loop, stop = _listen(port), asyncio.get_running_loop(), asyncio.Event()
    server = httpserver.HTTPServer(web.Application(routes, log_function=lambda handler: None))
    server.add_sockets(sockets)
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: loop.call_soon_threadsafe(stop.set))
    address = f"http://127.0.0.1:{sockets[0].getsockname()[1]}/?token="
    print(f"Marking {office.names[0]} at {address}{office.token}", flush=True)
    print("Every entry is saved at once. Stop with Ctrl+C, which writes the grades and the feedback.", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=(address + min(office.tickets),), daemon=True).start()
    await stop.wait()
    server.stop()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    await server.close_all_connections()


def serve(course: Course, names: list[str], port: int, browser: bool) -> None:
    """Open the first of these assignments, until interrupted."""
    with Book(course) as book:
        office = _Office(course, book, names)
        with office.clerk:
            asyncio.run(_run(office, port, browser))
    publish(course, office.desks)
