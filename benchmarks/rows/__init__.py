"""The rows of `width.py`, a module for each part of the package."""
