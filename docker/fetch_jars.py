"""Fetch the JARs of Delta and S3 from Maven into a folder: python docker/fetch_jars.py FOLDER"""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from rxsift.tables.delta import packages, spark_jars


def _library(jar_name: str) -> str:
    return re.split(r"-\d", jar_name)[0]


def fetch_jars(folder: Path) -> None:
    """Let spark-submit resolve them, and leave out older copies of libraries that Spark has."""
    bundled = {_library(jar.name) for jar in spark_jars().iterdir()}
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as ivy:
        (nothing := Path(ivy, "nothing.py")).touch()
        flags = ["--packages", ",".join(packages(on_s3=True).values()), "--conf", f"spark.jars.ivy={ivy}"]
        subprocess.run([spark_jars().parent / "bin/spark-submit", *flags, nothing], check=True)
        for jar in Path(ivy, "jars").iterdir():
            if _library(jar.name.partition("_")[2]) not in bundled:
                shutil.move(jar, folder / jar.name)


if __name__ == "__main__":
    fetch_jars(Path(sys.argv[1]))
