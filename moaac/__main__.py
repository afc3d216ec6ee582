"""`python -m moaac` is the `moaac` command."""

import sys

from moaac.cli import main

if __name__ == "__main__":
    sys.exit(main())
