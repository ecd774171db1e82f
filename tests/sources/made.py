"""Small files in other people's formats."""

import io
import json
import zipfile
from pathlib import Path

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes())

HETREC = {
    "artists.dat": 'id\tname\turl\tpictureURL\n1\tBjörk\tu\tp\n2\t"Weird Al" Yankovic\t\t\n3\tRadiohead\t\t\n'.encode(),
    "user_artists.dat": b"userID\tartistID\tweight\r\n2\t1\t130\r\n2\t2\t1\r\n3\t3\t7\r\n",
    "user_friends.dat": b"userID\tfriendID\r\n2\t9\r\n9\t2\r\n",
    "tags.dat": "tagID\ttagValue\r\n1\tespañol\r\n2\tpop\r\n".encode("latin-1"),
    "user_taggedartists.dat": b"userID\tartistID\ttagID\n2\t1\t2\n3\t1\t2\n3\t1\t2\n3\t2\t1\n3\t77\t1\n",
    "readme.txt": b"userID\tartistID\tweight\n2\t51\t13883\n",
}


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def spotify(*plays):
    return json.dumps([{"endTime": time, "artistName": name, "msPlayed": 60_000} for name, time in plays])
