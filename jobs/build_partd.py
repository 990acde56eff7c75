"""`rxsift build` for spark-submit."""

import sys

from rxsift.cli import main

if __name__ == "__main__":
    sys.exit(main(["build", *sys.argv[1:]]))
