"""One module or folder for each command's work, between the public `api` and the tools below it.

A workflow takes what the user names (files, a target, a ROM's contents), calls the compiler, the
simulator or an analysis in the right order, and returns records. Printing them is `cli`'s job.
"""
