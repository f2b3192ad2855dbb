# A team's installation. The three passwords have no default: see docs/hosting.md.
x-mapmend: &mapmend
  build: { context: .., dockerfile: docker/Dockerfile, target: cpu }
  image: mapmend:cpu
  restart: unless-stopped
  init: true
  volumes: ["data:/data"]
  environment:
    MAPMEND_DATABASE_URL: "postgresql://mapmend:${POSTGRES_PASSWORD:?set it in docker/.env}@postgres:5432/mapmend"
    MAPMEND_REDIS_URL: "redis://:${REDIS_PASSWORD:?set it in docker/.env}@redis:6379/0"
    MAPMEND_MILVUS_URL: "http://milvus:19530"
    MAPMEND_MILVUS_TOKEN: "root:${MILVUS_PASSWORD:?set it in docker/.env}"
    MAPMEND_URL: "${MAPMEND_URL:-}"
    MAPMEND_OVERPASS_URL: "${MAPMEND_OVERPASS_URL:-}"
    # The port is published on loopback alone, so only the host's own proxy reaches it.
    FORWARDED_ALLOW_IPS: "*"
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
    milvus: { condition: service_healthy }

x-worker: &worker
  <<: *mapmend
  healthcheck:
    test: [CMD, mapmend, doctor, --services]
    interval: 60s
    timeout: 30s
    start_period: 60s

services:
  web:
    <<: *mapmend
    command: [mapmend, serve, --host, 0.0.0.0, --workers, "0"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      interval: 15s
      start_period: 60s

  cpu-worker:
    <<: *worker
    command: [mapmend, worker, cpu, --workers, "2"]

  gpu-worker:
    <<: *worker
    command: [mapmend, worker, gpu, training]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: mapmend
      POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?set it in docker/.env}"
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, mapmend]
      interval: 5s

  # It keeps nothing: a job's row is in the database, and a lost message is sent again.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in docker/.env}"]
    environment:
      REDISCLI_AUTH: "${REDIS_PASSWORD:?set it in docker/.env}"
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s

  milvus:
    image: milvusdb/milvus:v3.0.5  # pymilvus and the server go in step
    user: "0:0"  # the image's own user cannot write to a new volume
    restart: unless-stopped
    command: [milvus, run, standalone]
    security_opt: ["seccomp:unconfined"]
    environment:
      DEPLOY_MODE: STANDALONE
      ETCD_USE_EMBED: "true"
      ETCD_DATA_DIR: /var/lib/milvus/etcd
      ETCD_CONFIG_PATH: /milvus/configs/etcd.yaml
      COMMON_STORAGETYPE: local
      COMMON_SECURITY_AUTHORIZATIONENABLED: "true"
      COMMON_SECURITY_DEFAULTROOTPASSWORD: "${MILVUS_PASSWORD:?set it in docker/.env}"
    volumes: ["milvus:/var/lib/milvus", "./etcd.yaml:/milvus/configs/etcd.yaml:ro"]
    healthcheck:
      test: [CMD, curl, --fail, "http://127.0.0.1:9091/healthz"]
      interval: 15s
      start_period: 90s

volumes:
  data:
  postgres:
  milvus:
