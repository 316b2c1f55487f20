from halfmoon.cli import program

program()
