from argparse import ArgumentParser, Namespace
from contextlib import nullcontext

from halfmoon.cli import printable, say, values
from halfmoon.cli.flags import add_force, add_options, add_output, add_table, keywords_in
from halfmoon.cli.lines import show
from halfmoon.errors import InputError
from halfmoon.files import OutputFolder
from halfmoon.messages import Message, Option, listed
from halfmoon.options import names_in
from halfmoon.options.fitting import Fitting, Roles, Testing
from halfmoon.options.reading import Reading
from halfmoon.recipe import Recipe

_FILES = ("sweep.csv", "ranking.csv", "sweep.svg")
_FITNESS_FILES = ("fitness.csv", "fitness.svg")
_MOST_LINES = 20


def _cell(value: object) -> str:
    if isinstance(value, float) and 1000 <= value < 1e15:
        return f"{value:,.0f}"
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    return "" if text in ("nan", "<NA>") else text


def add_flags(parser: ArgumentParser) -> None:
    add_output(parser, "sweep")
    parser.add_argument(
        "--vary", action="append", default=[], type=values.alternatives, metavar="FIELD=A,B,C",
        help="may be repeated; write two hidden layers as 20x10",
    )  # fmt: skip
    parser.add_argument("--seeds", type=int, default=16, metavar="N", help="networks for each setting; default: 16")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="cuda is an NVIDIA GPU")
    where.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster, such as tcp://127.0.0.1:8786")
    add_table(parser)
    add_force(parser)
    for kind in (Roles, Reading, Recipe):
        add_options(parser, kind)
    add_options(parser, Testing, without={*names_in(Testing)} - {"split"})
    add_options(parser, Fitting, without={*names_in(Fitting)} - {"seed", "class_weight"})


def run(arguments: Namespace) -> None:
    from halfmoon.evaluation.account import describe
    from halfmoon.evaluation.comparison import compare
    from halfmoon.evaluation.ranking import draw_ranking, fitness_table
    from halfmoon.fitting import read_dataset
    from halfmoon.sweeps.grid import shown
    from halfmoon.sweeps.remote import connect
    from halfmoon.tables.writing import Output

    vary, language = dict(arguments.vary), arguments.lang
    if len(vary) < len(arguments.vary):
        raise InputError(
            "{vary} names one setting twice; list its values together, as FIELD=A,B,C", vary=Option("vary")
        )
    options, settings = keywords_in(arguments, Roles, Reading, Testing, Fitting), keywords_in(arguments, Recipe)
    dataset = read_dataset(arguments.table, **options)
    show(describe(dataset), language)
    with OutputFolder(arguments.out, _FILES, force=arguments.force, inputs=[arguments.table]) as output:
        with connect(arguments.scheduler) if arguments.scheduler else nullcontext() as executor:
            where = {"device": arguments.device, "executor": executor}
            comparison = compare(dataset, options, settings, vary, arguments.seeds, **where)
        Output(None, comparison.networks).write(output.draft / "sweep.csv")
        Output(None, comparison.ranking).write(output.draft / "ranking.csv")
        if comparison.fitness:
            Output(None, fitness_table(comparison)).write(output.draft / "fitness.csv")
        draw_ranking(comparison, output.draft, language)
    template = "the median {measure} over seeds, on {rows:,} validation rows"
    ranked_by = Message(template, measure=comparison.measure, rows=comparison.validation_rows)
    fixed = [f"{name}={shown(value)}" for name, value in comparison.recipe.changes().items() if name not in vary]
    show([(Message("Recipe"), listed(fixed)), (Message("Ranked by"), ranked_by)], language)
    table = comparison.ranking.head(_MOST_LINES).astype(object).map(_cell).to_string(index=False)
    print("", *map(printable, table.splitlines()), "", sep="\n")
    notes = [(Message("Work"), Message("the median count of forward passes over the training rows; a gradient is 3"))]
    if len(comparison.labels) > 1:
        paired = Message(
            "wins counts the seeds that beat the same seed of {first}; p under 0.05 is more than the starts' luck",
            first=comparison.labels[0],
        )
        notes.append((Message("Paired"), paired))
    written = [*_FILES, *(_FITNESS_FILES if comparison.fitness else ())]
    show([*notes, (Message("Wrote"), listed(arguments.out / name for name in written))], language)
    if (comparison.networks["stop_reason"] == "interrupted").any():
        say("halfmoon: interrupted; the ranking counts only the networks that finished")
        raise SystemExit(130)
