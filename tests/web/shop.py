"""A catalogue whose items have every type of attribute, and a server for its pictures."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.api.servers import catalogue

AUTHORS = ("Flann O'Brien", "Jane Austen", "Iris Murdoch", "Italo Calvino", "Toni Morrison")
CONFIG = """
picture_hosts = ["{origin}"]

[attributes]
released = {{ shown = true, type = "date" }}
in_stock = {{ shown = true }}
genres = {{ shown = true }}
source = {{ shown = true }}
"""
_PICTURE = b'<svg xmlns="http://www.w3.org/2000/svg" width="20" height="30"/>'


def shop_catalogue(origin):
    batch = catalogue()
    for number, item in enumerate(batch["items"]):
        url = "javascript:alert(1)" if number % 2 else f"https://shop.example/{number}"
        item["attributes"] = {"author": AUTHORS[number % 5], "year": 1800 + number, "url": url}
    batch["preferences"] += [{"user_id": f"u{user}", "item_id": f"i{140 + user}", "kind": "dislike"} for user in (2, 3)]
    batch["items"][200]["attributes"] |= {
        "genres": ["<b>a</b>", "b", "c", "d", "e"],
        "released": "2024-09-19T10:30:00Z",
        "in_stock": False,
        "source": "https://shop.example/feed",
        "cost_price": 3,
    }
    batch["items"][201]["attributes"]["cover_url"] = f"{origin}/good.svg"
    batch["items"][202]["attributes"]["image"] = f"{origin}/broken.svg"
    # The same server, by a name that is not allowed.
    batch["items"][203]["attributes"]["poster"] = f"{origin.replace('127.0.0.1', 'localhost')}/foreign.svg"
    return batch


class _Pictures(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Referer"]))
        self.send_response(200)
        self.send_header("Content-Type", "image/svg+xml")
        self.end_headers()
        self.wfile.write(b"not a picture" if self.path == "/broken.svg" else _PICTURE)

    def log_message(self, *_):
        """`requests` is the log."""


@contextmanager
def serving_pictures():
    """The server's `requests` are the path and the referrer of each one."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Pictures) as server:
        server.origin, server.requests = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
