"""What the playground and the app share.

server    serves a site to this machine's own browser alone
wording   messages and options, in every language at once
forms     controls from the option classes, and keywords from what was typed in them
uploads   a user's file, which is on disk only while it is in use
static/   the look, and the components of both pages
"""
