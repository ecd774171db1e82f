"""Limits on the size and time of everything in a request but its body, with the usual error shape.

uvicorn has no setting or hook for these, so this extends its protocol, and `pyproject.toml` bounds its version.
"""

from asyncio import TimerHandle, Transport
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from dualdiv.api.errors import refusal_reply

# The parser keeps positions within a URL in 16 bits.
MAX_URL_BYTES = 2**16 - 1
MAX_HEADER_BYTES = 2**16
MAX_HEADERS = 100
MAX_PIPELINED = 100
# Closing while the client still sends would reset the connection, and it might never read the refusal.
LINGER_SECONDS = 5

# Room for a chunk's length and line ends. Whatever it takes beyond that is an extension.
_CHUNK_FRAME_BYTES = 20
_NOT_HTTP = 400, "This is not valid HTTP. Percent-encode the ids in a URL, and send one Host header."
_LONG_URL = 413, "The URL is longer than 64 kB."
_LARGE_HEADERS = 431, "The headers, with any trailers and chunk extensions, are larger than 64 kB."
_MANY_HEADERS = 431, f"There are more than {MAX_HEADERS} headers and trailers."


class _RefusedError(Exception):
    """Stops the parser, from inside one of its callbacks."""


class Protocol(HttpToolsProtocol):
    _is_refused = False
    _in_head = _in_body = False
    _header_count = _header_bytes = 0
    # Bytes of this request that are neither URL nor body. The parser holds a header back until it is whole.
    _overhead = 0
    _timer: TimerHandle | None = None

    def connection_made(self, transport: Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_head()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        if self._is_refused:
            return
        self._overhead += len(data)
        super().data_received(data)
        # Small chunks must not save up room for a huge trailer.
        self._overhead = max(self._overhead, 0)
        if self._overhead > MAX_HEADER_BYTES:
            self._refuse(*_LARGE_HEADERS)
        if self.cycle is None or self.cycle.response_complete:
            self._await_head()

    def on_message_begin(self) -> None:
        self._in_head, self._header_count, self._header_bytes = True, 0, 0
        super().on_message_begin()

    def on_url(self, url: bytes) -> None:
        self._overhead -= len(url)
        self.url += url
        if len(self.url) > MAX_URL_BYTES:
            raise self._refuse(*_LONG_URL)

    def on_header(self, name: bytes, value: bytes) -> None:
        self._header_count += 1
        self._header_bytes += len(name) + len(value)
        if self._header_count > MAX_HEADERS:
            raise self._refuse(*_MANY_HEADERS)
        if self._header_bytes > MAX_HEADER_BYTES:
            raise self._refuse(*_LARGE_HEADERS)
        # uvicorn would add a trailer to the headers, where a proxy has not seen it.
        if self._in_head:
            super().on_header(name, value)

    def on_headers_complete(self) -> None:
        if len(self.pipeline) >= MAX_PIPELINED:
            raise self._refuse(429, f"More than {MAX_PIPELINED} requests are waiting on this connection.")
        self._stop_timer()
        super().on_headers_complete()
        self._in_head, self._in_body = False, True

    def on_chunk_header(self) -> None:
        self._overhead -= _CHUNK_FRAME_BYTES

    def on_body(self, body: bytes) -> None:
        self._overhead -= len(body)
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._in_body, self._overhead = False, 0
        self._stop_timer()
        super().on_message_complete()

    def send_400_response(self, msg: str) -> None:
        self._refuse(*_NOT_HTTP)

    def _await_head(self) -> None:
        """uvicorn's own timer starts only after a reply, and any byte stops it for good."""
        if self._timer is None:
            self._timer = self.loop.call_later(self.timeout_keep_alive, self._time_out)

    def _time_out(self) -> None:
        if self._in_head:
            self._refuse(408, f"The URL and headers did not arrive within {self.timeout_keep_alive} seconds.")
        else:
            self.transport.close()

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _refuse(self, status: int, message: str) -> _RefusedError:
        """Ends the connection. Replies go in order, so there is none if an earlier one is still owed."""
        if not self._is_refused:
            self._is_refused = True
            is_answering = self.cycle is not None and not self.cycle.response_complete
            if self._in_body and (self.cycle.response_started or self.pipeline):
                self.transport.close()
            elif is_answering and not self._in_body:
                self.cycle.keep_alive = False
            else:
                self._reply_and_linger(status, message)
        return _RefusedError()

    def _reply_and_linger(self, status: int, message: str) -> None:
        if self._in_body:
            self.cycle.disconnected = True
            self.cycle.message_event.set()
        reply = refusal_reply(status, message)
        status_line = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}".encode()
        headers = map(b": ".join, reply.raw_headers)
        self.transport.write(b"\r\n".join([status_line, *headers, b"connection: close", b"", reply.body]))
        self.transport.write_eof()
        self.flow.resume_reading()
        self._stop_timer()
        self._timer = self.loop.call_later(LINGER_SECONDS, self.transport.close)
