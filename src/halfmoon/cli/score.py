import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from halfmoon.cli.flags import add_force, add_json, add_model, add_options, add_output, add_table, keywords_in
from halfmoon.cli.lines import show
from halfmoon.errors import Doubt
from halfmoon.files import OutputFolder
from halfmoon.messages import Message, Option, as_flag, listed
from halfmoon.options.reading import Reading


def add_flags(parser: ArgumentParser) -> None:
    add_model(parser)
    add_table(parser)
    parser.add_argument("targets", nargs="?", type=Path, metavar="TARGETS_TABLE", help="if they are in another file")
    parser.add_argument(
        "--target", nargs="+", metavar="COLUMN", help="the true values, if their columns are not named as the model's"
    )
    add_output(parser, "score")
    add_force(parser)
    add_json(parser)
    add_options(parser, Reading)


def run(arguments: Namespace) -> None:
    from halfmoon.evaluation import account, outputs, score
    from halfmoon.loading import load

    language, stream = arguments.lang, sys.stderr if arguments.json else sys.stdout
    names, given = [outputs.REPORT, outputs.SCORED], [arguments.model, arguments.table, arguments.targets]
    if (arguments.out / outputs.HELD_OUT).exists() and not arguments.force:
        problem = "the report of the fit in {path} would be lost. Choose another {out}, or replace it"
        raise Doubt(problem, path=arguments.out, out=Option("out"), answers=[Option("force", True)])
    with OutputFolder(arguments.out, names, force=arguments.force, inputs=given, stale="figures/*") as output:
        options = keywords_in(arguments, Reading) | {"target": arguments.target}
        evaluation = score(load(arguments.model), arguments.table, arguments.targets, **options)
        show([*account.describe(evaluation.dataset), *account.results(evaluation)], language, stream)
        outputs.write_scored(evaluation, output.draft / outputs.SCORED)
        evaluation.write_report(output.draft / outputs.REPORT, language, spell=as_flag)
    show([(Message("Wrote"), listed(arguments.out / name for name in names))], language, stream)
    if arguments.json:
        print(json.dumps(evaluation.summary(as_flag), allow_nan=False))
