from argparse import Namespace

from halfmoon.errors import needing


def run(options: Namespace) -> None:
    with needing("play", "the playground"):
        from halfmoon.playground.server import serve

    serve(options.port, open_browser=not options.no_browser)
