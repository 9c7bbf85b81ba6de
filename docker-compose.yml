# Needs two secrets, from the environment or a .env file: see docs/operations.md.
name: keepsight

x-hardened: &hardened
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-keepsight: &keepsight
  <<: *hardened
  build:
    context: .
    dockerfile: docker/Dockerfile
  init: true
  stop_grace_period: 40s
  volumes: ["data:/data", "cache:/cache"]
  depends_on:
    state: { condition: service_healthy }
    queue: { condition: service_healthy }
  # Further settings, such as limits or KEEPSIGHT_MEDIA_URL.
  env_file: [{ path: keepsight.env, required: false }]

x-settings: &settings
  KEEPSIGHT_REDIS_URL: redis://:${KEEPSIGHT_REDIS_PASSWORD:?set it to a long random hex string}@state:6379
  KEEPSIGHT_QUEUE_URL: redis://:${KEEPSIGHT_REDIS_PASSWORD}@queue:6379
  # Annotated videos are too large for memory, so temporary files go to a volume.
  TMPDIR: /cache

x-redis: &redis
  <<: *hardened
  image: valkey/valkey:8.1-alpine
  user: valkey
  networks: [store]
  environment:
    REDISCLI_AUTH: ${KEEPSIGHT_REDIS_PASSWORD}
  healthcheck:
    test: ["CMD-SHELL", "valkey-cli ping | grep -q PONG"]
    interval: 2s
    start_period: 60s

services:
  api:
    <<: *keepsight
    command: [api, --host, 0.0.0.0]
    environment:
      <<: *settings
      KEEPSIGHT_API_KEYS: ${KEEPSIGHT_API_KEYS:?set it to name:secret}
    ports: ["${KEEPSIGHT_LISTEN:-127.0.0.1:8000}:8000"]
    networks: [default, store]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/readyz")
      interval: 5s
      start_period: 120s

  worker:
    <<: *keepsight
    command: [worker]
    environment:
      <<: *settings
      # The API downloads the weights, once, into the volume that they share.
      KEEPSIGHT_DOWNLOAD_MODELS: "false"
      KEEPSIGHT_HEARTBEAT_FILE: /dev/shm/heartbeat
    networks: [default, store]
    deploy:
      replicas: ${KEEPSIGHT_WORKERS:-2}
    healthcheck:
      test: ["CMD-SHELL", "find /dev/shm/heartbeat -mmin -1 | grep -q ."]
      interval: 5s
      start_period: 120s

  # Relays the cameras of ./cameras.toml: `docker compose --profile cameras up`.
  cameras:
    <<: *keepsight
    profiles: [cameras]
    command: [camera, --config, /etc/keepsight/cameras.toml]
    environment:
      KEEPSIGHT_URL: http://api:8000
      KEEPSIGHT_API_KEYS: ${KEEPSIGHT_API_KEYS}
      KEEPSIGHT_HEARTBEAT_FILE: /dev/shm/heartbeat
    volumes:
      - relay:/data
      - type: bind
        source: ./cameras.toml
        target: /etc/keepsight/cameras.toml
        read_only: true
        bind: { create_host_path: false }
    depends_on: [api]
    healthcheck:
      test: ["CMD-SHELL", "find /dev/shm/heartbeat -mmin -1 | grep -q ."]
      interval: 5s

  state:
    <<: *redis
    command:
      - valkey-server
      - --requirepass
      - ${KEEPSIGHT_REDIS_PASSWORD}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --aof-use-rdb-preamble
      - "no"
      - --save
      - ""
      - --maxmemory
      - ${KEEPSIGHT_STATE_MEMORY:-1gb}
    volumes: ["state:/data"]

  # Frames in flight: memory only.
  queue:
    <<: *redis
    command:
      - valkey-server
      - --requirepass
      - ${KEEPSIGHT_REDIS_PASSWORD}
      - --save
      - ""
      - --maxmemory
      - ${KEEPSIGHT_QUEUE_MEMORY:-2gb}
    tmpfs: [/data]

networks:
  store:
    internal: true

volumes:
  cache:
  data:
  relay:
  state:
