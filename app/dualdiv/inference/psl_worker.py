"""The child process that runs pslpython: a list of runtime configurations in one file, their atoms out in another.

The JVM cannot be restarted or stopped from within Python, and PSL can hang, so it never runs in a server's process.
"""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    from pslpython import runtime

    source, destination = map(Path, sys.argv[1:])
    configurations = json.loads(source.read_bytes())
    destination.write_text(json.dumps([runtime.run(each)["atoms"] for each in configurations]), encoding="utf-8")
