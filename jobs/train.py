"""`rxsift train` for spark-submit."""

import sys

from rxsift.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
