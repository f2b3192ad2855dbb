"""The one reader and the one writer of CSV tables. docs/files.md states their rules.

`layout` finds the header and splits the rows, `names` knows what columns are called, and `cells`
turns text into values. `rows` holds a table whole; `blocks` streams one of any size.
"""
