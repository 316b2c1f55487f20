import pytest

from halfmoon.cli import main
from halfmoon.examples import EXAMPLES, in_chinese, tank


@pytest.mark.parametrize("example", [*EXAMPLES.values(), tank])
def test_a_table_follows_its_seed_and_is_wholly_in_either_language(example):
    assert example().equals(example(seed=0))
    assert not example().equals(example(seed=1))
    assert not any(map(str.isalpha, filter(str.isascii, in_chinese(example()).to_csv())))


def test_the_command_replaces_its_own_tables_but_not_an_edited_one(tmp_path, capsys):
    command, table = ["example", "--out", str(tmp_path)], tmp_path / "concrete.csv"
    assert main(command) == main([*command, "--lang", "zh"]) == 0
    assert table.read_bytes().startswith("\ufeff水泥,".encode())
    table.write_bytes(b"mine")
    assert main(command) == 1
    assert table.read_bytes() == b"mine"
    assert "--force" in capsys.readouterr().err


def test_the_bare_program_lists_its_commands(capsys):
    with pytest.raises(SystemExit, match="0"):
        main([])
    assert "write some tables to try" in capsys.readouterr().out
