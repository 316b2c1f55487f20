"""The workbench: the whole job in a browser. It parses, calls the library and shows; it computes nothing itself.

job          what differs between `fitting` a table and `forecasting` a series
source       the open table, its options, and any question that it raises
sheet        that table as the page shows it
runs         a fit on a thread of its own, or a model that was opened
explore      curves and contours
optimising   the best inputs
predicting   typed rows, and other files
downloads    the files that can be taken away
repeat       the command and the Python that do the same
session      answers one browser tab's requests
server       carries them
static/      the page
"""
