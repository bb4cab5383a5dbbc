"""otel-tui, which has the OpenTelemetry Collector's OTLP receiver and shows what it gets only on a terminal."""

import os
import pty
import select
import socket
import termios
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pyte
from harness.processes import eventually, free_port, spawned

ROWS, COLUMNS = 70, 260
ENTER, TAB = "\r", "\t"


class OtelTui:
    def __init__(self, terminal: int, ports: dict[str, int]) -> None:
        self._terminal = terminal
        self._ports = ports
        self._screen = pyte.Screen(COLUMNS, ROWS)
        self._stream = pyte.ByteStream(self._screen)

    def endpoint(self, protocol: str) -> str:
        return f"http://127.0.0.1:{self._ports[protocol]}"

    def press(self, keys: str) -> None:
        os.write(self._terminal, keys.encode())

    def screen(self) -> str:
        while select.select([self._terminal], [], [], 0.05)[0]:
            self._stream.feed(os.read(self._terminal, 1 << 16))
        return "\n".join(line.rstrip() for line in self._screen.display)

    def showing(self, *texts: str) -> str:
        """Waits until the screen has all the texts, and returns it."""

        def check() -> str:
            screen = self.screen()
            assert all(text in screen for text in texts), f"not all of {texts} are in\n{screen}"
            return screen

        return eventually(check, seconds=15)


@contextmanager
def running() -> Iterator[OtelTui]:
    ports = {"grpc": free_port(), "http/protobuf": free_port()}
    command = ["otel-tui", "--host=127.0.0.1", f"--grpc={ports['grpc']}", f"--http={ports['http/protobuf']}"]
    with ExitStack() as stack:
        ours, theirs = pty.openpty()
        stack.callback(os.close, ours)
        stack.callback(os.close, theirs)
        termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
        environment = {"PATH": os.environ["PATH"], "TERM": "xterm", "LANG": "C.UTF-8"}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        # It draws on /dev/tty, so the terminal must be its controlling one.
        stack.enter_context(
            spawned(["setsid", "--ctty", *command, "--disable-internal-metrics"], env=environment, **streams)
        )
        receiver = OtelTui(ours, ports)
        receiver.showing("Traces")
        for port in ports.values():
            _await_listener(port)
        yield receiver


def _await_listener(port: int) -> None:
    eventually(lambda: socket.create_connection(("127.0.0.1", port)).close())
