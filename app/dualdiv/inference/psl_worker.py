"""The child process that runs pslpython: a list of runtime configurations in one file, their atoms out in another.

The JVM cannot be restarted or stopped from within Python, and PSL can hang, so it never runs in a server's process.
"""

import json
import sys
from pathlib import Path
from typing import Any

import jpype
from pslpython import runtime


def _outcome(configurations: list[Any]) -> dict[str, list[Any]]:
    try:
        java = jpype.getDefaultJVMPath()
    except jpype.JVMNotFoundException:
        return {"no_java": ["none was found"]}
    try:
        jpype.startJVM(java, classpath=[runtime.JAR_PATH])
    except (OSError, RuntimeError) as error:
        return {"no_java": [f"the one at {java} {'is too old' if 'too old' in str(error) else f'failed ({error})'}"]}
    try:
        return {"atoms": [runtime.run(each)["atoms"] for each in configurations]}
    except Exception as error:
        # Java wraps the exception that says what was wrong.
        cause: Any = error
        while hasattr(cause, "getCause") and cause.getCause() is not None:
            cause = cause.getCause()
        return {"error": [str(cause)]}


if __name__ == "__main__":
    source, destination = map(Path, sys.argv[1:])
    destination.write_text(json.dumps(_outcome(json.loads(source.read_bytes()))), encoding="utf-8")
