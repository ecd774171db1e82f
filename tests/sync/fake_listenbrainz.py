"""ListenBrainz's documented replies and quirks, over invented listeners and figures."""

import re
from urllib.parse import unquote

ALGORITHM = "session_based_days_7500_session_300_contribution_5_threshold_10_limit_100_filter_True_skip_30"


def mbid(number):
    return f"00000000-0000-4000-8000-{number:012}"


BJORK, PORTISHEAD, RADIOHEAD, MUM, UNKNOWN = map(mbid, range(1, 6))


def error(status, message):
    return status, {"code": status, "error": message}


def played(name, artist_mbid, count):
    return {"artist_name": name, "artist_mbid": artist_mbid, "listen_count": count}


class FakeListenBrainz:
    def __init__(self):
        self.top = {
            "lisa": [
                played("Björk", BJORK, 41),
                played("Björk Guðmundsdóttir", BJORK, 4),
                played("Garage Band", None, 9),
                {"artist_name": "No Id", "listen_count": 8},
                played("Bad Id", "not-an-id", 7),
                played("Obscure", UNKNOWN, 6),
            ],
            "dj a/b?": [played("Portishead", PORTISHEAD, 12)],
            "newcomer": None,
        }
        self.listens = []
        self.following = {"lisa": ["dj a/b?", "newcomer", "deleted"]}
        self.chart = [played("Radiohead", RADIOHEAD, 5000)]
        # Each tag is (name, votes, whether it is a genre).
        self.tags = {
            BJORK: [("icelandic", 9, False), ("trip hop", 2, True), ("art pop", 7, True), ("polka", -1, True)],
            PORTISHEAD: [("trip hop", 5, True)],
            RADIOHEAD: [],
            MUM: [("glitch", 3, True)],
        }
        self.similar = {
            BJORK: [
                ("Portishead", PORTISHEAD, 128),
                ("múm", MUM, 512),
                (None, None, 900),
                ("Radiohead", RADIOHEAD, None),
            ]
        }

    def answer(self, request):
        path, query = request.path, request.query
        if not re.fullmatch(r"dualdiv/\S+ \( \S+ \)", request.headers["User-Agent"]):
            return error(403, "Blocked")
        if path == "/1/stats/sitewide/artists":
            return self._statistics(self.chart, query)
        if found := re.fullmatch(r"/1/stats/user/([^/]+)/artists|/1/user/([^/]+)/following", path):
            user = unquote(found[1] or found[2])
            if user not in self.top:
                return error(404, f"Cannot find user: {user}")
            following = {"following": self.following.get(user, []), "user": user}
            return self._statistics(self.top[user], query, user_id=user) if found[1] else (200, following)
        if re.fullmatch(r"/1/user/[^/]+/listens", path):
            return 200, {"payload": {"count": len(self.listens), "listens": self.listens[: int(query["count"])]}}
        if path == "/1/metadata/artist/" and query.get("inc") == "tag":
            return self._metadata(query["artist_mbids"].split(","))
        if path == "/1/popularity/artist":
            return 200, [self._popularity(each) for each in request.body["artist_mbids"]]
        if path == "/labs/similar-artists/json":
            if query["algorithm"] != ALGORITHM:
                return 400, b"<h1>Bad Request</h1>"
            listed = self.similar.get(query["artist_mbids"], [])
            return 200, [{"name": name, "artist_mbid": other, "score": score} for name, other, score in listed]
        return error(404, "The requested URL was not found")

    def _statistics(self, artists, query, **owner):
        if artists is None:
            return 204, b""
        offset, count = int(query["offset"]), int(query["count"])
        page = artists[offset : offset + count]
        payload = {"artists": page, "count": count, "offset": offset, "total_artist_count": 99_999}
        return 200, {"payload": payload | owner}

    def _metadata(self, mbids):
        if not all(re.fullmatch(r"[0-9a-f-]{36}", each) for each in mbids):
            return error(400, "An artist_mbid is not valid")
        return 200, [self._described(each) for each in reversed(mbids) if each in self.tags]

    def _described(self, artist):
        tags = [
            {"tag": tag, "count": count} | ({"genre_mbid": mbid(99)} if is_genre else {})
            for tag, count, is_genre in self.tags[artist]
        ]
        return {"artist_mbid": artist, "name": "…"} | ({"tag": {"artist": tags}} if tags else {})

    def _popularity(self, artist):
        users = int(artist[-12:]) * 10 if artist in self.tags else None
        return {"artist_mbid": artist, "total_user_count": users, "total_listen_count": users and users * 7}
