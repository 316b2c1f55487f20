from argparse import ArgumentParser, Namespace
from contextlib import nullcontext

from halfmoon.cli import printable, say, values
from halfmoon.cli.dataset import add_dataset, describe, fitter_in, line
from halfmoon.cli.flags import add_options, add_output, keywords_in
from halfmoon.errors import InputError
from halfmoon.evaluation.comparison import compare
from halfmoon.evaluation.ranking import draw_ranking
from halfmoon.files import refuse_overwriting
from halfmoon.recipe import Recipe
from halfmoon.sweeps.remote import connect
from halfmoon.tables.writing import Output

_MOST_LINES = 20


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
    add_dataset(parser)
    add_options(parser, Recipe)


def run(options: Namespace) -> None:
    every, ranked = options.out / "sweep.csv", options.out / "ranking.csv"
    refuse_overwriting([options.table], [every, ranked])
    if len(dict(options.vary)) < len(options.vary):
        raise InputError("--vary names one setting twice; list its values together, as FIELD=A,B,C")
    settings = keywords_in(options, Recipe)
    fitter = fitter_in(options, **{name: settings[name] for name in ("loss", "output") if name in settings})
    print(describe(fitter.dataset), flush=True)
    options.out.mkdir(parents=True, exist_ok=True)

    with connect(options.scheduler) if options.scheduler else nullcontext() as executor:
        where = {"device": options.device, "executor": executor}
        comparison = compare(fitter, options.split, settings, dict(options.vary), options.seeds, **where)
    Output(None, comparison.networks).write(every)
    Output(None, comparison.ranking).write(ranked)
    draw_ranking(comparison, options.out, options.lang)
    print(line("Recipe", comparison.recipe))
    print(
        line(
            "Ranked by",
            f"the median {comparison.measure} over seeds, on {comparison.validation_rows:,} validation rows",
        )
    )
    table = comparison.ranking.head(_MOST_LINES).to_string(index=False, float_format="{:.4g}".format)
    print("", *map(printable, table.splitlines()), "", sep="\n")
    print(line("Wrote", f"{every}, {ranked}, {options.out / 'sweep.svg'}"))
    if (comparison.networks["stop_reason"] == "interrupted").any():
        say("halfmoon: interrupted; the ranking counts only the networks that finished")
        raise SystemExit(130)
