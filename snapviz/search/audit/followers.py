"""x"""


def followers(table, trace, nodes):
    return frozenset()
