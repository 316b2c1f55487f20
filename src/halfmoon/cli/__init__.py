"""The command line: parse, call, show. A command's module is imported only when it runs."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from halfmoon.cli.parser import parse
from halfmoon.errors import InputError, Notice
from halfmoon.messages import as_flag


def say(text: str) -> None:
    """Print a remark on standard error, which leaves standard output for results."""
    print(text, file=sys.stderr)


def printable(text: object) -> str:
    """A user's text on one line, without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(text))


def _worded(warning: Warning | str, language: str) -> str:
    return warning.message.worded(language, as_flag) if isinstance(warning, Notice) else str(warning)


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # for letters that the console's encoding lacks
    options = parse(sys.argv[1:] if arguments is None else arguments)
    language = getattr(options, "lang", "en")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda warning, *_: say(f"warning: {printable(_worded(warning, language))}")
            options.run(options)
        return 0
    except KeyboardInterrupt:
        say("halfmoon: interrupted")
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except PermissionError as error:
        problem = (
            f"{error.filename}: permission denied. If it is open in Excel or another program, close it and try again"
        )
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except InputError as error:
        problem = error.message.worded(language, as_flag)
    except MemoryError as error:
        problem = str(error) or "out of memory"
    say(f"halfmoon: {printable(problem)}")
    return 1


def program() -> NoReturn:
    """`main` in a process of its own, which spares the collector its searches through every library's objects."""
    gc.set_threshold(2000, 20, 1000)
    status = main()
    gc.freeze()
    sys.exit(status)
