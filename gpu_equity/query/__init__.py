"""PQL, the query language of ProPokerTools' Odds Oracle. docs/queries.md describes it.

::

    text --parser--> syntax tree --checker--> typed terms --compiler--> the kernel's program
"""
