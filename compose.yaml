# sh deploy/compose/passwords.sh, put a model's key in .env, then: docker compose up -d --scale worker=2
# docs/how-to/deployment.md has the rest.
name: flowhand

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-health: &health
  interval: 10s
  timeout: 5s
  start_period: 60s

x-tokens: &tokens "owner=${HTTP_OWNER_TOKEN:?run sh deploy/compose/passwords.sh},*=${HTTP_SIDEBAR_TOKEN},${FLOWHAND_HTTP_TOKENS:-}"

services:
  mosquitto:
    <<: *service
    image: eclipse-mosquitto:2.0
    user: mosquitto
    working_dir: /mosquitto/data
    entrypoint: [sh, /etc/flowhand/compose/mosquitto.sh]
    environment:
      MQTT_WORKER_PASSWORD: ${MQTT_WORKER_PASSWORD:?run sh deploy/compose/passwords.sh}
      MQTT_OWNER_PASSWORD: ${MQTT_OWNER_PASSWORD:?run sh deploy/compose/passwords.sh}
      MQTT_FLOWS_PASSWORD: ${MQTT_FLOWS_PASSWORD:?run sh deploy/compose/passwords.sh}
      MQTT_USERS: ${MQTT_USERS:-}
      MQTT_DEVICES: ${MQTT_DEVICES:-}
      FLOWHAND_DEVICE_READ: ${FLOWHAND_DEVICE_READ:-}
      FLOWHAND_DEVICE_WRITE: ${FLOWHAND_DEVICE_WRITE:-}
      FLOWHAND_DEVICE_DISCOVERY: ${FLOWHAND_DEVICE_DISCOVERY:-}
    ports: ["${LISTEN_HOST:-127.0.0.1}:1883:1883"]
    volumes: ["./deploy:/etc/flowhand:ro", "mosquitto:/mosquitto/data"]
    healthcheck:
      <<: *health
      # A refusal shows that it is up and closed, with no password on a command line.
      test: mosquitto_sub -h 127.0.0.1 -p 1884 -t health -E 2>&1 | grep -qi 'not authori'

  valkey:
    <<: *service
    image: valkey/valkey:9-alpine
    user: valkey
    working_dir: /data
    entrypoint: [sh, /etc/flowhand/compose/valkey.sh]
    environment:
      REDIS_WORKER_PASSWORD: ${REDIS_WORKER_PASSWORD:?run sh deploy/compose/passwords.sh}
      REDIS_PRODUCER_PASSWORD: ${REDIS_PRODUCER_PASSWORD:-}
      REDIS_BACKUP_PASSWORD: ${REDIS_BACKUP_PASSWORD:-}
    volumes: ["./deploy:/etc/flowhand:ro", "valkey:/data"]
    healthcheck:
      <<: *health
      test: REDISCLI_AUTH="$$REDIS_WORKER_PASSWORD" valkey-cli -p 6379 --user flowhand ping | grep -q PONG

  node-red:
    <<: *service
    image: nodered/node-red:4.1
    working_dir: /data
    entrypoint: [sh, /etc/flowhand/compose/node-red.sh]
    environment:
      FLOWHAND_EDITOR_HOST: 0.0.0.0
      FLOWHAND_EDITOR_PORT: "1880"
      FLOWHAND_EDITOR_PASSWORD: ${EDITOR_PASSWORD:?run sh deploy/compose/passwords.sh}
      FLOWHAND_EDITOR_TOKEN: ${EDITOR_TOKEN:?run sh deploy/compose/passwords.sh}
      FLOWHAND_GATEWAY_URL: http://gateway:8780
      FLOWHAND_GATEWAY_TOKEN: ${HTTP_SIDEBAR_TOKEN:?run sh deploy/compose/passwords.sh}
      FLOWHAND_BROKER_HOST: mosquitto
      FLOWHAND_BROKER_PORT: "1883"
      FLOWHAND_BROKER_USER: owner
      FLOWHAND_BROKER_PASSWORD: ${MQTT_OWNER_PASSWORD:?run sh deploy/compose/passwords.sh}
      FLOWHAND_DEVICES_USER: flowhand-flows
      FLOWHAND_DEVICES_PASSWORD: ${MQTT_FLOWS_PASSWORD}
    ports: ["${LISTEN_HOST:-127.0.0.1}:1880:1880"]
    volumes: ["./deploy:/etc/flowhand:ro", "node-red:/data"]
    depends_on:
      mosquitto: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, node, -e, "fetch('http://127.0.0.1:1880/auth/login').then(r => process.exit(r.ok ? 0 : 1))"]

  worker:
    <<: *service
    build: {context: ., dockerfile: deploy/Dockerfile}
    command: [worker]
    init: true
    read_only: true
    tmpfs: [/tmp]
    # The model's key, and any other setting.
    env_file: .env
    environment:
      FLOWHAND_MQTT_URL: mqtt://flowhand:${MQTT_WORKER_PASSWORD}@mosquitto:1884
      FLOWHAND_REDIS_URL: redis://flowhand:${REDIS_WORKER_PASSWORD}@valkey:6379
      FLOWHAND_NODERED_URL: http://node-red:1880
      FLOWHAND_NODERED_USERNAME: owner
      FLOWHAND_NODERED_PASSWORD: ${EDITOR_PASSWORD}
      FLOWHAND_NODERED_TOKEN: ${EDITOR_TOKEN}
      FLOWHAND_APPROVERS: ${FLOWHAND_APPROVERS:-owner}
      # This broker says who each user is.
      FLOWHAND_APPROVE_VIA: ${FLOWHAND_APPROVE_VIA:-mqtt,redis,http}
      # So that it masks them.
      FLOWHAND_HTTP_TOKENS: *tokens
      FLOWHAND_METRICS_HOST: 0.0.0.0
      FLOWHAND_METRICS_PORT: "9464"
    volumes: ["cache:/var/cache/flowhand"]
    networks: [default, scratch]
    depends_on:
      mosquitto: {condition: service_healthy}
      valkey: {condition: service_healthy}
      node-red: {condition: service_started}
    # Longer than FLOWHAND_DRAIN_SECONDS.
    stop_grace_period: 40s
    healthcheck:
      <<: *health
      # The first start downloads the embedding model.
      start_period: 10m
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/readyz')"]

  gateway:
    <<: *service
    build: {context: ., dockerfile: deploy/Dockerfile}
    command: [serve]
    init: true
    read_only: true
    environment:
      FLOWHAND_REDIS_URL: redis://flowhand:${REDIS_WORKER_PASSWORD}@valkey:6379
      FLOWHAND_HTTP_HOST: 0.0.0.0
      FLOWHAND_HTTP_PORT: "8780"
      FLOWHAND_HTTP_TOKENS: *tokens
      # Of .env it gets only these, and so no model's key.
      FLOWHAND_HTTP_ORIGINS:
      FLOWHAND_HTTP_HEARTBEAT_SECONDS:
      FLOWHAND_HTTP_MAX_OPEN:
      FLOWHAND_KEY_PREFIX:
      FLOWHAND_LOCALES_DIR:
      FLOWHAND_LOG_LEVEL:
      FLOWHAND_DRAIN_SECONDS:
      FLOWHAND_LEASE_SECONDS:
      FLOWHAND_TURN_TIMEOUT_SECONDS:
      FLOWHAND_MAX_MESSAGE_CHARS:
      FLOWHAND_MAX_PAYLOAD_BYTES:
      FLOWHAND_MAX_JSON_DEPTH:
      FLOWHAND_MAX_WAITING:
      FLOWHAND_MAX_USER_QUEUED_BYTES:
      FLOWHAND_MAX_POOL_QUEUED_BYTES:
      FLOWHAND_RATE_LIMIT:
      FLOWHAND_CALL_RATE_LIMIT:
      FLOWHAND_DAILY_TOKENS:
      FLOWHAND_POOL_DAILY_TOKENS:
    ports: ["${LISTEN_HOST:-127.0.0.1}:8780:8780"]
    depends_on:
      valkey: {condition: service_healthy}
    stop_grace_period: 40s
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8780/readyz')"]

  # It runs flows that nobody has approved. These two lines in .env turn it on:
  #   COMPOSE_PROFILES=rehearsal
  #   FLOWHAND_REHEARSAL_URL=http://scratch:1880
  scratch:
    <<: *service
    profiles: [rehearsal]
    image: nodered/node-red:4.1
    entrypoint: [node-red, --settings, /etc/flowhand/scratch/settings.js]
    # So that Node-RED is not process 1, which its watchdog could not kill.
    init: true
    user: "1000:1000"
    read_only: true
    tmpfs: ["/tmp:size=16m"]
    environment:
      FLOWHAND_EDITOR_HOST: 0.0.0.0
      FLOWHAND_EDITOR_PORT: "1880"
      NODE_OPTIONS: --max-old-space-size=256
    volumes: ["./deploy/scratch/settings.js:/etc/flowhand/scratch/settings.js:ro"]
    networks: [scratch]
    cpus: 1
    mem_limit: 512m
    memswap_limit: 512m
    pids_limit: 64
    ulimits: {core: 0}
    healthcheck:
      <<: *health
      test: [CMD, node, -e, "fetch('http://127.0.0.1:1880/auth/login').then(r => process.exit(r.ok ? 0 : 1))"]

networks:
  scratch:
    internal: true
    enable_ipv6: false
    driver_opts:
      # Otherwise the host has an address here, on which its own services answer. Gateway mode `isolated`
      # does the same, but needs Docker 28, and the workers join this network even with no scratch.
      com.docker.network.bridge.inhibit_ipv4: "true"

volumes:
  mosquitto:
  valkey:
  node-red:
  cache:
