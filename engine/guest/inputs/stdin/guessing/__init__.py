"""Rules that the statement does not give, and that its examples may show.

A spurious rule only costs variety, and a missing one makes an invalid test. So each guess is kept if every example
bears it out. Where the statement bounds a field in full, it would have said the rest too, and few are made.
"""
