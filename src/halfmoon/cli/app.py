from argparse import Namespace

from halfmoon.cli.play import add_flags

__all__ = ["add_flags", "run"]


def run(arguments: Namespace) -> None:
    from halfmoon.app.server import App
    from halfmoon.web.server import serve

    serve(App, arguments.port, open_browser=not arguments.no_browser)
