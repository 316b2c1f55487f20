"""From files and DataFrames to columns of numbers and labels, and back.

cells                     what one cell says
sheet                     the cells of a file, as they are written
text; workbook, survey    from delimited text; from workbooks
layout, names             which rows are titles, header and data, and what the columns are called
totals, shapes            which rows are totals or notes; signs of several tables, or of samples in columns
variables, matlab         a .mat file
table, reading            named columns, read as numbers, dates or labels
examples                  inputs and targets together
writing                   CSV and workbooks
"""
