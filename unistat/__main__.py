"""`python -m unistat` is the `unistat` command."""

from unistat.lab.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
