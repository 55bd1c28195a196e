"""A module or package for each file format. Each defines `FORMAT`, by which it is found.

All of them are imported to choose one, so each imports its libraries only when it reads a file.
"""
