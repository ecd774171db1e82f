"""Last.fm's documented replies and quirks, over invented listeners and figures."""

from urllib.parse import unquote_plus

KEY = "0123456789abcdef0123456789abcdef"
BJORK = "00000000-0000-4000-8000-000000000001"
FLORENCE = "Florence + the Machine"
IMAGE = [{"size": "small", "#text": "placeholder.png"}]


def error(status, code, message):
    return status, {"error": code, "message": message, "links": []}


class FakeLastFm:
    def __init__(self):
        self.top = {
            "Lisa": {"Björk": 41, FLORENCE: 30, "Unheard Of": 5, "Low": 2},
            "sam": {"Portishead": 9},
            "quiet": {},
        }
        self.recent = {}
        self.private = {"hermit"}
        self.friends = {"Lisa": ["sam", "hermit", "quiet"]}
        self.chart = ["Radiohead", "Björk"]
        self.tags = {
            "Björk": {"Electronic": 100, "seen live": 80, "electronic": 7, "Icelandic": 40, "Favourites": 9, "x": 0},
            FLORENCE: {"art pop": 100},
            "Florence   the Machine": {"misspelt": 100},
            "Low": {},
            "Portishead": {"trip-hop": 100},
            "Radiohead": {"rock": 100},
            "Múm": {"glitch": 100},
            "Tricky": {"trip-hop": 100},
        }
        self.similar = {
            "Björk": {"Múm": "1", "Portishead": "0.61"},
            FLORENCE: {"Björk": "0.5"},
            "Portishead": {"Tricky": "1", "Radiohead": "0.4"},
        }
        self.decodes_twice = {"artist.getInfo", "artist.getSimilar"}
        self.empty_list = []  # None leaves it out.
        self.unknown_artist_status = 200

    def answer(self, request):
        query = request.query
        if query.get("format") != "json" or request.path != "/2.0/":
            return 200, b"<?xml version='1.0'?><lfm/>"
        if query.get("api_key") != KEY:
            return error(403, 10, "Invalid API key - You must be granted a valid key by last.fm")
        if not 1 <= int(query.get("limit", 50)) <= 1000:
            return error(400, 6, "limit param out of bounds (1-1000)")
        method = query["method"]
        if method == "chart.getTopArtists":
            entries = [self._artist(name, listeners="3670000", playcount="99000000") for name in self.chart]
            return self._page("artists", "artist", entries, query, claimed_pages=100_000)
        return self._about_user(method, query) if method.startswith("user.") else self._about_artist(method, query)

    def _about_user(self, method, query):
        user = next((name for name in [*self.top, *self.private] if name.lower() == query["user"].lower()), None)
        if user is None:
            return error(404, 6, "User not found")
        if method == "user.getInfo":
            return 200, {"user": self._user(user)}
        if user in self.private:
            return error(403, 17, "Login: User required to be logged in")
        if method == "user.getTopArtists":
            entries = [self._artist(name, playcount=str(plays)) for name, plays in self.top[user].items()]
            return self._page("topartists", "artist", entries, query)
        if method == "user.getRecentTracks":
            if self.recent.get(user, []) is None:
                return error(403, 17, "Login: User required to be logged in")
            tracks = [
                {"artist": {"mbid": "", "#text": name}, "name": "A track"}
                | ({"date": {"uts": str(time), "#text": "…"}} if time else {"@attr": {"nowplaying": "true"}})
                for name, time in self.recent.get(user, [])
            ]
            return self._page("recenttracks", "track", tracks, query)
        friends = [self._user(name) for name in self.friends.get(user, [])]
        if len(friends) <= (int(query["page"]) - 1) * int(query["limit"]):
            return error(400, 6, "no such page")
        return self._page("friends", "user", friends, query)

    def _about_artist(self, method, query):
        name = unquote_plus(query["artist"]) if method in self.decodes_twice else query["artist"]
        if name not in self.tags:
            return error(self.unknown_artist_status, 6, "The artist you supplied could not be found")
        if method == "artist.getInfo":
            stats = {"listeners": str(len(name)), "playcount": str(100 * len(name))}
            return 200, {"artist": self._artist(name, stats=stats, bio={"summary": "<a>…</a>"})}
        if method == "artist.getTopTags":
            tags = [{"name": tag, "count": count, "url": "…"} for tag, count in self.tags[name].items()]
            return 200, {"toptags": self._list("tag", tags, artist=name)}
        # Here the same artist comes without the MusicBrainz id that other lists give.
        entries = [{"name": other, "match": match} for other, match in self.similar.get(name, {}).items()]
        return 200, {"similarartists": self._list("artist", entries[: int(query["limit"])], artist=name)}

    def _page(self, envelope, key, entries, query, claimed_pages=None):
        size, page = int(query["limit"]), int(query["page"])
        pages = claimed_pages or -(-len(entries) // size)
        attributes = {"page": str(page), "perPage": str(size), "totalPages": str(pages), "total": str(len(entries))}
        return 200, {envelope: self._list(key, entries[(page - 1) * size : page * size], **attributes)}

    def _list(self, key, entries, **attributes):
        listed = entries[0] if len(entries) == 1 else entries or self.empty_list
        return {"@attr": attributes} | ({} if listed is None else {key: listed})

    def _artist(self, name, **more):
        return {"name": name, "mbid": BJORK if name == "Björk" else "", "url": "…", "image": IMAGE, **more}

    def _user(self, name):
        return {"name": name, "realname": "Real Name", "country": "Iceland", "playcount": "812", "image": IMAGE}
