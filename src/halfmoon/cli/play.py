from argparse import ArgumentParser, Namespace

from halfmoon.errors import needing


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="N", help="default: 8377, or any free port if that is taken")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(options: Namespace) -> None:
    with needing("play", "the playground"):
        from halfmoon.playground.server import serve

    serve(options.port, open_browser=not options.no_browser)
