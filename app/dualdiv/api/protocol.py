"""Gives the usual error shape to requests that the HTTP parser refuses, which never reach the app."""

from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from dualdiv.api.errors import error_reply

# The parser keeps positions within a URL in 16 bits.
MAX_URL_BYTES = 2**16 - 1


class Protocol(HttpToolsProtocol):
    url = b""

    def send_400_response(self, msg: str) -> None:
        if len(self.url) > MAX_URL_BYTES:
            reply = error_reply(413, "too_large", "The URL is longer than 64 kB.")
        else:
            reply = error_reply(400, "bad_request", "This is not valid HTTP. Percent-encode the ids in a URL.")
        status = f"HTTP/1.1 {reply.status_code} {HTTPStatus(reply.status_code).phrase}".encode()
        headers = map(b": ".join, reply.raw_headers)
        self.transport.write(b"\r\n".join([status, *headers, b"connection: close", b"", reply.body]))
        self.transport.close()
