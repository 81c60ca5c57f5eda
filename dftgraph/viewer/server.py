"""The web server: the page's own files, and one websocket for each tab."""

import asyncio
import json
import secrets
import socket
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from aiohttp import WSCloseCode, WSMsgType, web

from dftgraph.viewer.access_token import new_token
from dftgraph.viewer.frames import FrameBuilder, TabState, View
from dftgraph.viewer.pacer import TICK, Pacer
from dftgraph.viewer.session import Session, control_of

STATIC = {path.name: path for path in Path(__file__).with_name("static").iterdir()}
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
MAX_MESSAGE_BYTES = 1_000_000
MAX_WAITING_COMMANDS = 200
LOOK_AT_FILES = 0.25  # seconds

Command = dict[str, Any]


@dataclass(eq=False)
class Tab:
    """A tab asks for each frame, so a slow one gets fewer and nothing piles up."""

    socket: web.WebSocketResponse
    state: TabState = field(default_factory=TabState)
    view: View = field(default_factory=View)
    asking: bool = False
    outbox: asyncio.Queue[bytes] = field(default_factory=lambda: asyncio.Queue(1))

    async def deliver(self) -> None:
        with suppress(ConnectionError):
            while True:
                await self.socket.send_bytes(await self.outbox.get())


def coalesced(commands: list[Command]) -> list[Command]:
    """Of a run of moves of one slider or stimulus, only the last."""
    kept = []
    for command, following in pairwise([*commands, {}]):
        is_move = command.get("do") in ("tune", "move")
        if not is_move or control_of(command) != control_of(following):
            kept.append(command)
    return kept


class Server:
    def __init__(self, session: Session, listener: socket.socket, token: str) -> None:
        self.session, self.listener, self.token = session, listener, token
        # A browser's command line can be read by all, so it gets an address that works only once.
        self.one_time_token = new_token()
        port = listener.getsockname()[1]
        self.hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self.frames, self.pacer = FrameBuilder(session), Pacer(session)
        self.tabs: set[Tab] = set()
        self.commands: asyncio.Queue[tuple[Tab, Command]] = asyncio.Queue(MAX_WAITING_COMMANDS)
        self.opened = False  # the run waits for the first tab, which would else miss its start
        self.looked = time.monotonic()

    async def serve(self, stop: threading.Event) -> None:
        app = web.Application(middlewares=[self.guard])
        app.router.add_get("/{token}/socket", self.connect)
        app.router.add_get("/{token}/{name:[^/]*}", self.file)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await runner.setup()
        try:
            await web.SockSite(runner, self.listener).start()
            while not stop.is_set():
                started = time.monotonic()
                await self.tick()
                await asyncio.sleep(TICK - (time.monotonic() - started))
        finally:
            await runner.cleanup()

    @web.middleware
    async def guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        """Turn away other sites' pages, under whatever name, and all who lack the token."""
        host = request.headers.get("Host", "")
        own = f"http://{host}"
        if host not in self.hosts or request.headers.get("Origin", own) != own:
            raise web.HTTPForbidden(text=f"This viewer answers only as {min(self.hosts)}.")
        offered, slash, _ = request.raw_path[1:].encode(errors="replace").partition(b"/")
        if secrets.compare_digest(offered, self.one_time_token.encode()):
            self.one_time_token = new_token()
        elif not secrets.compare_digest(offered, self.token.encode()):
            raise web.HTTPForbidden(text="Open the whole address that the viewer printed.")
        elif slash:
            return await handler(request)
        raise web.HTTPFound(f"/{self.token}/")

    async def file(self, request: web.Request) -> web.Response:
        path = STATIC.get(request.match_info["name"] or "index.html")
        if path is None or path.suffix not in TYPES:
            raise web.HTTPNotFound
        text = path.read_text(encoding="utf-8")
        return web.Response(text=text, content_type=TYPES[path.suffix], headers=HEADERS)

    async def connect(self, request: web.Request) -> web.WebSocketResponse:
        tab = Tab(web.WebSocketResponse(compress=False, max_msg_size=MAX_MESSAGE_BYTES))
        await tab.socket.prepare(request)
        self.tabs.add(tab)
        delivery = asyncio.create_task(tab.deliver())
        try:
            async for message in tab.socket:
                await self.receive(
                    tab, json.loads(message.data) if message.type == WSMsgType.TEXT else None
                )
        except (ValueError, RecursionError):
            await tab.socket.close(code=WSCloseCode.UNSUPPORTED_DATA)
        finally:
            self.tabs.discard(tab)
            delivery.cancel()
        return tab.socket

    async def receive(self, tab: Tab, message: Any) -> None:
        match message:
            case {"do": "next"}:
                tab.asking = self.opened = True
            case {"do": "view"}:
                tab.view = View.model_validate(message)
                await self.commands.put((tab, message))  # so that it is counted in its turn
            case dict():
                await self.commands.put((tab, message))
            case _:
                raise ValueError("a message is a JSON object")

    async def tick(self) -> None:
        """The session works in a thread, so that the server answers meanwhile."""
        received = [self.commands.get_nowait() for _ in range(self.commands.qsize())]
        for tab, _ in received:
            tab.state.handled += 1
        tabs = list(self.tabs)
        for tab in tabs:
            tab.state.view = tab.view
        views = [tab.view for tab in tabs]
        commands = [command for _, command in received if command.get("do") != "view"]
        await asyncio.to_thread(self.work, commands, views, not self.opened)
        for tab in tabs:
            if tab.asking and tab.outbox.empty():
                frame = await asyncio.to_thread(self.frames.frame, tab.state, self.pacer.rate)
                if frame:
                    tab.asking = False
                    tab.outbox.put_nowait(frame)

    def work(self, commands: list[Command], views: list[View], waiting: bool) -> None:
        """`waiting` dates from when the commands were collected, so no step overtakes one."""
        session = self.session
        if time.monotonic() - self.looked > LOOK_AT_FILES:
            self.looked = time.monotonic()
            session.follow_files()
        for command in coalesced(commands):
            self.watch(views)  # before each command, since one of them may take steps
            session.execute(command)
        self.watch(views)
        self.pacer.tick(waiting)

    def watch(self, views: list[View]) -> None:
        with self.session.reporting("picture"):
            self.frames.watch(views)
