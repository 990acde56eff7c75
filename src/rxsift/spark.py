"""Start Spark, embedded or under spark-submit, and run Python functions as its tasks."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from rxsift.errors import RxsiftError

Item = TypeVar("Item")
Result = TypeVar("Result")


class Engine:
    def __init__(self, context: Any) -> None:
        self.context = context

    @property
    def slots(self) -> int:
        """How many tasks can run at once."""
        return self.context.defaultParallelism

    def run(
        self,
        task: Callable[[Item], Result],
        items: Sequence[Item],
        on_done: Callable[[Item], None] | None = None,
    ) -> list[Result]:
        """Run `task` on each item, as one Spark task each, and return the results in order."""

        def attempt(item: Item) -> Result | RxsiftError:
            try:
                return task(item)
            except RxsiftError as error:
                return error

        results = self.context.parallelize(items, len(items)).map(attempt).collect() if items else []
        for item, result in zip(items, results, strict=True):
            if isinstance(result, RxsiftError):
                raise result
            if on_done:
                on_done(item)
        return results


@contextmanager
def start_engine(
    name: str, cores: int | None = None, conf: Mapping[str, str] | None = None
) -> Iterator[Engine]:
    from pyspark import SparkConf, SparkContext

    if SparkContext._active_spark_context:
        yield Engine(SparkContext._active_spark_context)
        return
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        SparkContext._ensure_initialized()
    settings = SparkConf().setAppName(name).setAll(list((conf or {}).items()))
    settings.setIfMissing("spark.master", f"local[{cores or '*'}]")
    settings.setAll([("spark.ui.enabled", "false"), ("spark.log.level", "OFF")])
    with SparkContext(conf=settings) as context:
        yield Engine(context)
