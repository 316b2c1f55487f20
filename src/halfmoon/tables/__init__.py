"""From files and DataFrames to columns of numbers and labels, and back.

cells             what one cell says
sources, matlab   the cells of a file
outline           which rows are titles, headers and data
totals            and which are totals or notes
table, reading    named columns, read as numbers, dates or labels
roles, splits     what to predict from what, and which rows to hold out
writing           CSV and workbooks
"""
