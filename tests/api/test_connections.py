"""The limits on a request's URL, headers and framing, over a real socket."""

import json
import socket
import threading
from contextlib import contextmanager
from http.client import HTTPResponse

import pytest
import uvicorn
from fastapi import FastAPI, Request
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware

from dualdiv.api.bodies import chunks_up_to
from dualdiv.api.errors import ErrorReplies, reply_to_error
from dualdiv.api.protocol import MAX_HEADER_BYTES, MAX_HEADERS, MAX_PIPELINED, MAX_URL_BYTES
from dualdiv.api.server import PROTOCOL

GET = b"GET / HTTP/1.1\r\nHost: a\r\n"
POST = b"POST / HTTP/1.1\r\nHost: a\r\n"
CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n"
FILLER = b"x" * 2**20

app = FastAPI(middleware=[Middleware(ErrorReplies)], exception_handlers={HTTPException: reply_to_error})


@app.api_route("/", methods=["GET", "POST"])
async def measure(request: Request):
    size = sum([len(chunk) async for chunk in chunks_up_to(1, request)])
    return {"body": size, "headers": len(request.scope["headers"])}


@contextmanager
def listening(patience):
    config = uvicorn.Config(app, log_config=None, http=PROTOCOL, ws="none", timeout_keep_alive=patience)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with socket.create_connection(address, timeout=30) as connection:
                # A first reply shows that the server has started.
                assert ask(connection, GET + b"\r\n")[0] == 200
            yield address
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def address():
    with listening(patience=600) as address:
        yield address


@pytest.fixture(scope="module")
def impatient_address():
    with listening(patience=0.2) as address:
        yield address


@pytest.fixture
def connection(address):
    with socket.create_connection(address, timeout=30) as connection:
        yield connection


def ask(connection, sent):
    connection.sendall(sent)
    with HTTPResponse(connection) as reply:
        reply.begin()
        return reply.status, json.load(reply)


def until_closed(connection):
    return b"".join(iter(lambda: connection.recv(2**16), b""))


# None of the oversized ones ever ends, so a reply shows that the server did not wait for the rest.
@pytest.mark.parametrize(
    ("sent", "status", "code", "cause"),
    [
        (b"GET /not encoded HTTP/1.1\r\n\r\n", 400, "bad_request", "Percent-encode"),
        (b"GET / HTTP/1.1\r\n\r\n", 400, "bad_request", "Host"),
        (b"GET /" + b"x" * MAX_URL_BYTES, 413, "too_large", "URL"),
        (b"GET /" + FILLER * 8, 413, "too_large", "URL"),
        (GET + b"A: " + FILLER, 431, "too_large", "64 kB"),
        (GET + FILLER, 431, "too_large", "64 kB"),
        (GET + b"A:" + b" " * 2**20, 431, "too_large", "64 kB"),
        (GET + b"A: %s\r\n\r\n" % FILLER[:MAX_HEADER_BYTES], 431, "too_large", "64 kB"),
        (GET + b"A: b\r\n" * (MAX_HEADERS + 2), 431, "too_large", "100 headers"),
        (b"\r\n" * 2**19, 431, "too_large", "64 kB"),
        (CHUNKED + b"1;a=" + FILLER, 431, "too_large", "extensions"),
        (CHUNKED + b"1;a=%s\r\nx\r\n" % FILLER[:1000] * 1000, 431, "too_large", "extensions"),
        (CHUNKED + b"1\r\nx\r\n" * 100_000 + b"0\r\nA: " + FILLER, 431, "too_large", "trailers"),
        (CHUNKED + b"0\r\n" + b"A: b\r\n" * (MAX_HEADERS + 2), 431, "too_large", "trailers"),
    ],
    ids=lambda value: f"{value[:22]!r}+{len(value)}" if isinstance(value, bytes) else None,
)
def test_a_refusal_comes_at_the_limit_and_in_the_usual_shape(connection, sent, status, code, cause):
    got, reply = ask(connection, sent)
    assert (got, reply["error"]["code"]) == (status, code)
    assert cause in reply["error"]["message"]
    assert until_closed(connection) == b""


def test_requests_at_the_limits_pass_again_and_again_on_one_connection(connection):
    headers = b"Host: a\r\n" + b"A: %s\r\n" % FILLER[:640] * (MAX_HEADERS - 1)
    for _ in range(3):
        largest = b"GET /?%s HTTP/1.1\r\n%s\r\n" % (FILLER[: MAX_URL_BYTES - 2], headers)
        assert ask(connection, largest) == (200, {"body": 0, "headers": MAX_HEADERS})
        in_tiny_chunks = CHUNKED + b"1;a=b\r\nx\r\n" * 30_000 + b"0\r\nTrailer: dropped\r\n\r\n"
        assert ask(connection, in_tiny_chunks) == (200, {"body": 30_000, "headers": 2})


def test_requests_sent_ahead_are_answered_in_order_and_only_so_many_wait(connection):
    connection.sendall((GET + b"\r\n") * 3 * MAX_PIPELINED)
    replies = until_closed(connection)
    assert replies.count(b"HTTP/1.1 ") == replies.count(b"HTTP/1.1 200") == MAX_PIPELINED + 1


def test_a_refusal_does_not_take_the_place_of_an_earlier_reply(connection):
    assert ask(connection, GET + b"\r\nnonsense\r\n")[0] == 200
    assert until_closed(connection) == b""


@pytest.mark.parametrize("before", [b"", GET + b"\r\n"], ids=["first", "second"])
def test_a_head_that_trickles_in_is_cut_off(impatient_address, before):
    with socket.create_connection(impatient_address, timeout=0.02) as connection:
        connection.sendall(before + GET + b"A: ")
        received = b""
        for _ in range(1000):
            try:
                if not (part := connection.recv(2**16)):
                    break
                received += part
            except TimeoutError:
                connection.sendall(b"x")
        assert b"HTTP/1.1 408" in received
        assert json.loads(received.rpartition(b"\r\n\r\n")[2])["error"]["code"] == "request_timeout"


@pytest.mark.parametrize("sent", [b"", b"\r\n"], ids=["nothing", "blank line"])
def test_a_connection_that_asks_for_nothing_is_closed(impatient_address, sent):
    with socket.create_connection(impatient_address, timeout=30) as connection:
        connection.sendall(sent)
        assert until_closed(connection) == b""


def test_the_rest_of_a_refused_body_is_not_awaited_for_ever(impatient_address):
    with socket.create_connection(impatient_address, timeout=30) as connection:
        assert ask(connection, POST + b"Content-Length: 9000000\r\n\r\n")[0] == 413
        connection.sendall(b"x")
        assert until_closed(connection) == b""


def test_a_body_that_stops_coming_is_given_up(connection, monkeypatch):
    monkeypatch.setattr("dualdiv.api.bodies.MAX_SILENT_SECONDS", 0.05)
    status, reply = ask(connection, POST + b"Content-Length: 9\r\n\r\nabc")
    assert (status, reply["error"]["code"]) == (408, "request_timeout")
    assert until_closed(connection) == b""
