"""The Spark SQL peer as most people would write it: with the built-in exact median."""

from functools import partial

import peer_sql
from build_spark_sql import build_spark_sql

if __name__ == "__main__":
    peer_sql.run_script(partial(build_spark_sql, median="median({0})"))
