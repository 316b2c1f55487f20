"""A page on which networks learn as one watches.

settings   every control: its default, its limits, and when it applies
problems   the generated and uploaded data
race       the networks of one or two recipes, kept in step
frames     what the page draws
script     the Python that repeats a run
tab        answers one browser tab's requests
server     carries them
static/    the page
"""
