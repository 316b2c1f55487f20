"""Runs each kind of export for real. A runner takes the file, the model and a table, and gives results and labels."""

import json
import re
import runpy
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def is_label(column):
    return column.kind == "category"


def plain(model, table):
    """Rows of numbers, with dates as days, and of text, with "" for a blank."""
    columns = []
    for column in model.schema.columns:
        cells = table[column.name]
        if column.kind == "date":
            cells = (cells - pd.Timestamp(0)) / pd.Timedelta(days=1)
        columns.append(["" if pd.isna(one) else str(one) for one in cells] if is_label(column) else cells.astype(float))
    return list(zip(*columns, strict=True))


def run_python(path, model, table):
    module = runpy.run_path(str(path))
    assert module["INPUTS"] == model.inputs
    np.testing.assert_array_equal(module["predict"](table), module["predict"](table[model.inputs].to_numpy().tolist()))
    return module.get("predict_proba", module["predict"])(table), module["predict"](table).tolist()


def run_onnx(path, model, table):
    session = pytest.importorskip("onnxruntime", reason="it has no build for this Python").InferenceSession(path)
    rows, names = pd.DataFrame(plain(model, table), columns=model.inputs), session.get_modelmeta().custom_metadata_map
    results = session.run(
        None, {one.name: rows[json.loads(names[one.name])].to_numpy() for one in session.get_inputs()}
    )
    return results[-1], results[0].tolist()


def printed(command, folder):
    """Each line is a row's outputs, a bar, and the bytes of its label."""
    lines = [line.split("|") for line in subprocess.check_output(command, cwd=folder, encoding="utf-8").splitlines()]
    return [list(map(float, a.split())) for a, _ in lines], [bytes(map(int, b.split())).decode() for _, b in lines]


def run_c(path, model, table):
    need("gcc")
    calls, has_classes = "", model.task == "classification"
    for row in plain(model, table):
        numbers = [repr(cell).replace("nan", "NAN") for cell in row if not isinstance(cell, str)]
        texts = ["".join(f"\\{byte:03o}" for byte in cell.encode()) for cell in row if isinstance(cell, str)]
        labels = [f'"{text}"' if text else "NULL" for text in texts]
        first, second = (", ".join([*one, "0"]) for one in (numbers, labels))
        call = f"net_predict((double[]){{{first}}}, (const char *[]){{{second}}}, out)"
        calls += f"show({call});" if has_classes else f'{call}; show("");'
    width = len(model.classes if has_classes else model.targets)
    show = f'for (int j = 0; j < {width}; j++) printf("%.17g ", out[j]); printf("|");'
    show += 'for (; *s; s++) printf("%d ", (unsigned char)*s); puts("");'
    program = f'#include <stdio.h>\n#include "net.c"\ndouble out[{width}];\n'
    program += f"void show(const char *s) {{{show}}}\nint main(void) {{{calls}}}\n"
    (path.parent / "main.c").write_text(program, "utf-8")
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    subprocess.check_call(["gcc", *flags, "main.c", "-o", "run", "-lm"], cwd=path.parent)
    return printed([path.parent / "run"], path.parent)


def octave(script):
    need("octave")
    return ["octave", "--no-gui", "--quiet", "--norc", "--eval", script]


def run_matlab(path, model, table):
    spelled = [
        [f"char({list(one.encode())})" if isinstance(one, str) else repr(one) for one in row]
        for row in plain(model, table)
    ]
    call = "net({" + "; ".join(map(", ".join, spelled)) + "})"
    script = f"[s, y] = {call};" if model.task == "classification" else f"y = {call}; s = cell(size(y, 1), 1);"
    script += (
        "for r = 1:numel(s); printf('%.17g ', y(r, :)); printf('|'); printf('%d ', uint8(s{r})); printf('\\n'); end"
    )
    return printed(octave(script), path.parent)


def recalculated(path, rows):
    """The first sheet, once LibreOffice has calculated it with these rows typed in."""
    need("soffice")
    book = openpyxl.load_workbook(path)
    for r, row in enumerate(rows, 2):
        for c, value in enumerate(row, 1):
            cell = book.worksheets[0].cell(r, c)
            cell.value = None if pd.isna(value) else value
            if isinstance(value, str):
                cell.data_type = "s"
    book.save(path.parent / "typed.xlsx")
    profile = f"-env:UserInstallation={(path.parents[1] / 'office').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "done", "typed.xlsx"]
    subprocess.run(command, cwd=path.parent, check=True, capture_output=True)
    heading, *cells = openpyxl.load_workbook(path.parent / "done" / "typed.xlsx", data_only=True).worksheets[0].values
    return pd.DataFrame(cells[: len(rows)], columns=heading).fillna({"caution": ""})


def run_excel(path, model, table):
    sheet, expected = recalculated(path, table[model.inputs].to_numpy().tolist()), model.predict_frame(table)
    assert sheet["caution"].tolist() == [re.sub("(; )?a combination .*", "", one) for one in expected["caution"]]
    prefix = "probability " if model.task == "classification" else "predicted "
    results = sheet[[name for name in expected if name.startswith(prefix)]]
    return results.to_numpy(float), sheet[f"predicted {model.targets[0]}"].tolist()


_LATEX = [
    (r"\\sum_k (\w+)\^\{\((\d+)\)\}_\{k\}", r"sum(\1\2.values())"),
    (r"\\max_k (\w+)\^\{\((\d+)\)\}_\{k\}", r"max(\1\2.values())"),
    (
        r"\\sum_\{i=1\}\^\{(\d+)\} w\^\{\((\d+)\)\}_\{(\w)i\} \\, (.*)",
        r"sum(w\2[\3, i] * \4 for i in range(1, \1 + 1))",
    ),
    (r"\\left\[(.*?) = (.*?)\\right\]", r"(\1 == \2)"),
    (r"\^\{\((\d+)\)\}", r"\1"),
    (r"_\{([\w,]+)\}", r"[\1]"),
    (r" \\times 10\^\{(-?\d+)\}", r"e\1"),
    (r"\\operatorname\{(\w+)\}", r"\1"),
    (r"\\left\|", "abs("),
]


def _as_python(text):
    text = re.sub(
        r"\\begin\{cases\} (.*?) & \\text\{if \} (.*?) \\\\ (.*?) & .*?\\end\{cases\}", r"(\1 if \2 else \3)", text
    )
    for pattern, replacement in _LATEX:
        text = re.sub(pattern, replacement, text)
    text = text.replace("}{", ")/(").replace(r"\frac", "").replace(r"\cdot", "*")
    return re.sub(r"\\right[|)\]]|\}", ")", re.sub(r"\\left[(\[]|\{", "(", text)).replace("\\", "")


def run_equation(path, model, table):
    """Reads the page as a person with a calculator would, from nothing but what is printed."""
    page, known, heading = path.read_text(encoding="utf-8"), {}, []
    for line in page.partition("## Weights")[2].splitlines():
        first, *cells = [cell.strip(" $") for cell in line.split("|")[1:-1]] or [""]
        if first in ("i", "j"):
            heading = cells
        elif cells and first != "---":
            for name, cell in zip(heading, cells, strict=True):
                if first.startswith("b"):
                    name = first + re.search(r"_\{\d+", name)[0] + "}"
                else:
                    name = re.sub("[ij]", first, name)
                vector, index = re.fullmatch(r"(\w+)\[(.*)\]", _as_python(name)).groups()
                known.setdefault(vector, {})[eval(index)] = float(cell)
    inputs = [re.split(r"(?<!\\)\|", line)[3:5] for line in page.splitlines() if line.startswith("| $x_")]
    functions = {"ln": np.log, "arsinh": np.arcsinh} | {
        name: getattr(np, name) for name in ("exp", "tanh", "sin", "cos", "sqrt")
    }
    results = []
    for row in model.read(table):
        names = known | functions | {"x": {}, "m": {}}
        for c, (value, (values, fill), column) in enumerate(zip(row, inputs, model.schema.columns, strict=True), 1):
            names["m"][c] = np.isnan(value) or f"; {value:g} means a blank" in values
            names["x"][c] = float(fill) if names["m"][c] else value + is_label(column)
        for equation in re.findall(r"\$\$\n(.*)\n\$\$", page):
            equation, _, count = equation.partition(r", \qquad j = 1, \dots, ")
            vector, index, formula = re.fullmatch(r"(\w+)\[(\w+)\] = (.*)", _as_python(equation)).groups()
            for j in range(1, int(count) + 1) if count else [int(index)]:
                names.setdefault(vector, {})[j] = eval(formula, names | {"j": j})
        results.append(list(names["y"].values()))
    votes = re.search("the largest of (.*)", page)
    weights = [float(one or 1) for one in re.findall(r"\$([\d.]*) ?y_", votes[1])] if votes else None
    return results, votes and model.classes[np.argmax(np.multiply(results, weights), axis=1)].tolist()


RUNNERS = {
    "python": run_python,
    "onnx": run_onnx,
    "c": run_c,
    "matlab": run_matlab,
    "excel": run_excel,
    "equation": run_equation,
}
