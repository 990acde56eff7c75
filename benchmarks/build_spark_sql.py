"""The same build in Spark SQL, tuned for one machine."""

import os
from pathlib import Path

import peer_sql
import psutil
from pyspark.sql import DataFrame, SparkSession

# Sorting each prescriber's few values is quicker than Spark's `median`, which keeps a hash map of them.
_SORTED = "sort_array(collect_list({0}))"
_MEDIAN = (
    f"(get({_SORTED}, CAST((count({{0}}) - 1) DIV 2 AS INT)) "
    f"+ get({_SORTED}, CAST(count({{0}}) DIV 2 AS INT))) / 2"
)


def build_spark_sql(raw: Path, out: Path, median: str = _MEDIAN) -> None:
    """Build the three tables with Spark SQL."""
    years, lists = peer_sql.find_files(raw)
    with _session() as spark:

        def write(rows: DataFrame, folder: str) -> DataFrame:
            rows.write.parquet(str(out / folder), mode="overwrite", compression="zstd")
            return spark.read.schema(rows.schema).parquet(str(out / folder))

        def load(path: Path, columns: list[str]) -> DataFrame:
            present = peer_sql.header(path)
            schema = ", ".join(
                f"{name} {peer_sql.sql_type(name) if name in columns else 'STRING'}" for name in present
            )
            rows = spark.read.csv(str(path), schema=schema, header=True, escape='"')
            # Partitioned by NPI, the rows need no second shuffle to lose their duplicates.
            return (
                spark.sql(peer_sql.cleaned("{rows}", columns, present), rows=rows)
                .repartition("npi")
                .distinct()
            )

        spark.read.csv(str(peer_sql.MERGES), header=True).createOrReplaceTempView("merges")
        leie = spark.read.csv(list(map(str, lists)), header=True, escape='"')
        exclusions = spark.sql(peer_sql.exclusions("{leie}", "to_date({}, 'yyyyMMdd')"), leie=leie)
        write(exclusions, "exclusions").createOrReplaceTempView("exclusions")
        spark.sql(peer_sql.FRAUD_ENDS).hint("broadcast").createOrReplaceTempView("fraud_ends")
        for year, files in years.items():
            drugs = write(load(files["drug"], peer_sql.DRUG_COLUMNS), f"provider_drug/year={year}")
            drugs.createOrReplaceTempView("drugs")
            load(files["provider"], peer_sql.PROVIDER_COLUMNS).createOrReplaceTempView("providers")
            write(spark.sql(peer_sql.provider_year(year, median)), f"provider_year/year={year}")


def _session() -> SparkSession:
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.master": "local[*]",
        "spark.driver.memory": f"{psutil.virtual_memory().total // 2**20 // 3}m",
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.log.level": "ERROR",
        "spark.sql.shuffle.partitions": 16 * psutil.cpu_count(),
        "spark.sql.codegen.maxFields": 200,
    }
    return SparkSession.builder.config(map=settings).getOrCreate()


if __name__ == "__main__":
    peer_sql.run_script(build_spark_sql)
