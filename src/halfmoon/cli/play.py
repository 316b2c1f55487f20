from argparse import ArgumentParser, Namespace


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="N", help="default: the usual one, or any free port if it is taken")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(arguments: Namespace) -> None:
    from halfmoon.playground.server import Playground
    from halfmoon.web.server import serve

    serve(Playground, arguments.port, open_browser=not arguments.no_browser)
