"""The child process that runs pslpython: a list of runtime configurations in one file, their atoms out in another.

The JVM cannot be restarted or stopped from within Python, and PSL can hang, so it never runs in a server's process.
"""

import json
import sys
from pathlib import Path
from typing import Any

if __name__ == "__main__":
    from pslpython import runtime

    source, destination = map(Path, sys.argv[1:])
    try:
        outcome = {"atoms": [runtime.run(each)["atoms"] for each in json.loads(source.read_bytes())]}
    except Exception as error:
        # Java wraps the exception that says what was wrong.
        cause: Any = error
        while hasattr(cause, "getCause") and cause.getCause() is not None:
            cause = cause.getCause()
        outcome = {"error": [str(cause)]}
    destination.write_text(json.dumps(outcome), encoding="utf-8")
