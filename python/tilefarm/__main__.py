"""`python -m tilefarm` is the command line, for an environment that is not activated."""

import os
import sys

from . import Error, find_binary

if __name__ == "__main__":
    try:
        os.execv(find_binary(), ["tilefarm", *sys.argv[1:]])
    except Error as error:
        sys.exit(f"error: {error}")
