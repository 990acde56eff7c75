# A Spark master, two workers and an S3 store on one machine. With AWS_ACCESS_KEY_ID and
# AWS_SECRET_ACCESS_KEY set to keys of your choice, which the store then accepts:
#   docker compose -f docker/compose.yaml run --build --rm build --years 2019
name: rxsift

x-rxsift: &rxsift
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true

x-keys: &keys
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?choose a key for the store}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?choose a secret for the store}

services:
  s3:
    image: chrislusf/seaweedfs:4.18
    command: server -s3 -dir=/data -ip=s3 -ip.bind=0.0.0.0 -master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=0
    environment: *keys
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]
    healthcheck:
      test: wget -q -O /dev/null http://s3:8333/healthz
      interval: 3s
      retries: 40

  master:
    <<: *rxsift
    command: spark-class org.apache.spark.deploy.master.Master --host master
    environment:
      SPARK_MASTER_OPTS: -Dspark.master.rest.enabled=false
    ports: ["127.0.0.1:8080:8080"]

  # Workers hold no keys: the driver hands them over with each job.
  worker:
    <<: *rxsift
    command: spark-class org.apache.spark.deploy.worker.Worker --cores 2 --memory 2g --work-dir work spark://master:7077
    depends_on: [master]
    deploy:
      replicas: 2

  build:
    <<: *rxsift
    profiles: [job]
    entrypoint: spark-submit --master spark://master:7077 /opt/rxsift/jobs/build_partd.py --out s3a://rxsift/tables --format delta
    environment:
      <<: *keys
      AWS_ENDPOINT_URL: http://s3:8333
    depends_on:
      s3: { condition: service_healthy }
      worker: { condition: service_started }

volumes:
  s3:
