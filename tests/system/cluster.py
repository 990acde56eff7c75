"""A standalone Spark master, two workers and an S3 server, as separate processes on loopback."""

import json
import os
import sys
from itertools import count
from pathlib import Path

import pyspark
import requests
from pyarrow import fs
from system import tools
from system.processes import Process, free_ports

SPARK = Path(pyspark.__file__).parent / "bin"
HOST = "127.0.0.1"
BUCKET, KEY, SECRET = "rxsift", "test-key", "test-secret-4711"
# These JVMs live for seconds, so the optimising compiler would only take the cores.
_BRIEF_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
_ONLY_STATIC_KEYS = "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        self._processes, self._numbers = [], count()
        # Workers get no credentials: whatever they need must travel with the job.
        self._env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("AWS_", "PYSPARK_", "SPARK_", "POLARS_"))
        } | {
            "AWS_EC2_METADATA_DISABLED": "true",
            "SPARK_HOME": str(SPARK.parent),
            "SPARK_LOCAL_IP": HOST,
            "SPARK_DAEMON_JAVA_OPTS": f"{_BRIEF_JVM} -Dspark.master.rest.enabled=false",
            "PYSPARK_PYTHON": sys.executable,
        }

    def start(self):
        self.jars = tools.jars()
        server = self._start_s3()
        port, self._page_port = free_ports(2)
        self.url = f"spark://{HOST}:{port}"
        self.master = self._spark_daemon("master.Master", ["--port", port, "--webui-port", self._page_port])
        self.master.wait_until(self._state)
        self.restore_workers()
        server.wait_until(
            lambda: self.s3.create_dir(BUCKET) or self.s3.open_output_stream(f"{BUCKET}/up").close() or True
        )

    def stop(self):
        for process in reversed(self._processes):
            process.kill()

    def _run(self, name, command, env=None):
        process = Process(command, self.folder / f"{name}-{next(self._numbers)}.log", self._env | (env or {}))
        self._processes.append(process)
        return process

    def _start_s3(self):
        names = [
            f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        ]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        endpoint = f"http://{HOST}:{ports['s3.port']}"
        self.credentials = {
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_ENDPOINT_URL": endpoint,
        }
        self.s3 = fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            endpoint_override=endpoint,
            region="us-east-1",
            allow_bucket_creation=True,
        )
        (data := self.folder / "s3").mkdir()
        flags = ports | {
            "dir": data,
            "ip": HOST,
            "ip.bind": HOST,
            "s3.port.iceberg": 0,
            "s3.localSocket": "s3.sock",
            "filer.localSocket": "filer.sock",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 40,
        }
        weed = tools.conda_program("weed", "seaweedfs")
        return self._run(
            "s3",
            [weed, "server", "-s3", *(f"-{name}={value}" for name, value in flags.items())],
            self.credentials,
        )

    def _spark_daemon(self, kind, flags, env=None):
        return self._run(
            kind, [SPARK / "spark-class", f"org.apache.spark.deploy.{kind}", "--host", HOST, *flags], env
        )

    def _state(self):
        return requests.get(f"http://{HOST}:{self._page_port}/json/", timeout=30).json()

    def restore_workers(self):
        """Start workers until two are alive, each with a core and a scratch folder of its own."""
        while len(self.workers) < 2:
            scratch = self.folder / f"scratch-{next(self._numbers)}"
            flags = [
                "--cores",
                1,
                "--memory",
                "4g",
                "--webui-port",
                *free_ports(1),
                "--work-dir",
                scratch,
                self.url,
            ]
            self.workers.append(
                self._spark_daemon("worker.Worker", flags, {"SPARK_LOCAL_DIRS": str(scratch)})
            )
        for worker in self.workers:
            worker.wait_until(lambda worker=worker: "Successfully registered" in worker.output)

    def submit(self, job, *arguments, conf=None, env=None, with_jars=False):
        """Start a job under spark-submit. The driver's `env` is by default the credentials."""
        events = self.folder / f"events-{next(self._numbers)}"
        events.mkdir()
        settings = {
            "spark.driver.host": HOST,
            "spark.ui.enabled": "false",
            "spark.cores.max": 2,
            "spark.scheduler.minRegisteredResourcesRatio": 1,
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": events.as_uri(),
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
            "spark.hadoop.fs.s3a.aws.credentials.provider": _ONLY_STATIC_KEYS,
        }
        for role in ("driver", "executor"):
            settings[f"spark.{role}.extraJavaOptions"] = _BRIEF_JVM
            if with_jars:
                settings[f"spark.{role}.extraClassPath"] = f"{self.jars}/*"
        flags = [f"--conf={key}={value}" for key, value in (settings | (conf or {})).items()]
        command = [
            SPARK / "spark-submit",
            "--master",
            self.url,
            *flags,
            tools.CHECKOUT / "jobs" / job,
            *arguments,
        ]
        process = self._run("driver", command, self.credentials if env is None else env)
        process.events = lambda: [
            json.loads(line) for line in next(events.glob("app-*")).read_text().splitlines()
        ]
        return process

    def upload(self, folder, name):
        for path in folder.rglob("*.*"):
            with self.s3.open_output_stream(f"{BUCKET}/{name}/{path.relative_to(folder)}") as file:
                file.write(path.read_bytes())
        return f"s3a://{BUCKET}/{name}"

    def names(self, name):
        listing = self.s3.get_file_info(
            fs.FileSelector(f"{BUCKET}/{name}", allow_not_found=True, recursive=True)
        )
        return sorted(entry.path.removeprefix(f"{BUCKET}/{name}/") for entry in listing if entry.is_file)
