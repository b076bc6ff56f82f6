#!/usr/bin/env python3
"""Runs Bitwuzla's Python module (`pip install bitwuzla`) on an SMT-LIB file.

For use as `negzero check ... --solver 'python3 scripts/bitwuzla.py'`.
"""

import sys

# This file has the module's name, so its folder must not be searched for the module.
del sys.path[0]

import bitwuzla


def main(arguments: list[str]) -> int:
    if len(arguments) != 1:
        print("usage: bitwuzla.py FILE.smt2", file=sys.stderr)
        return 2
    parser = bitwuzla.Parser(bitwuzla.TermManager(), bitwuzla.Options())
    try:
        parser.parse(arguments[0])
    except bitwuzla.BitwuzlaException as error:
        print(f'(error "{error}")')
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
