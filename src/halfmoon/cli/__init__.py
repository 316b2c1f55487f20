"""The command line: parse, call, show. A command's module is imported only when it runs."""

import errno
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from halfmoon.cli.parser import parse
from halfmoon.errors import InputError, Notice
from halfmoon.messages import Message, Option, as_flag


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
            # A console keeps its own encoding, which may lack some letters. A file or a pipe gets UTF-8.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
    options = parse(sys.argv[1:] if arguments is None else arguments)
    language = getattr(options, "lang", "en")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda warning, *_: say(f"warning: {printable(_worded(warning, language))}")
            options.run(options)
        sys.stdout.flush()  # a full disk shows only now
        return 0
    except KeyboardInterrupt:
        say("halfmoon: interrupted")
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        _abandon_output()
        return 0
    except OSError as error:
        problem = _explained(error)
        try:
            sys.stdout.flush()
        except OSError:
            _abandon_output()
    except InputError as error:
        problem = error.message
    except MemoryError as error:
        problem = Message(str(error) or "out of memory")
    say(f"halfmoon: {printable(problem.worded(language, as_flag))}")
    return 1


def _abandon_output() -> None:
    """Otherwise Python tries to write it again as it exits, and complains."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _explained(error: OSError) -> Message:
    if isinstance(error, PermissionError):
        problem = Message("permission denied. If it is open in Excel or another program, close it and try again")
    elif error.errno == errno.ENOSPC:
        problem = Message("the disk is full; free some space, or choose another {out}", out=Option("out"))
    elif isinstance(error, FileNotFoundError):
        problem = Message("No such file or directory")
    else:
        problem = Message(error.strerror or str(error))
    return Message("{place}: {problem}", place=error.filename, problem=problem) if error.filename else problem


def program() -> NoReturn:
    """`main` in a process of its own, which spares the collector its searches through every library's objects."""
    gc.set_threshold(2000, 20, 1000)
    status = main()
    gc.freeze()
    sys.exit(status)
