#!/usr/bin/env python3
from importlib.util import find_spec

from config.cli import main

if __name__ == "__main__":
    if not find_spec("django"):
        raise SystemExit("This Python lacks Linkloom's packages. Run `make install`, and then `. .venv/bin/activate`.")
    main()
