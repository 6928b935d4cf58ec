# docker compose up -d                                    compute works at once, on 127.0.0.1:8000
# docker compose exec sidecar tickside keys create NAME   a key for the rest
# See docs/deployment.md.
name: tickside

x-hardened: &hardened
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 20s # SIGTERM drains for up to 15 s
  logging: # every call is a line, and Docker keeps them all unless told otherwise
    driver: json-file
    options: {max-size: 20m, max-file: "5"}

services:
  sidecar:
    <<: *hardened
    build: {context: ., dockerfile: deploy/Dockerfile}
    user: "65532:65532"
    command: [serve, --listen, "0.0.0.0:8000"]
    # Variables, not flags, so that commands run by `docker compose exec` share them.
    environment:
      TICKSIDE_GATEWAY: http://gateway:8081
      TICKSIDE_GATEWAY_TOKEN_FILE: /var/lib/tickside/token/gateway-token
      # Not TICKSIDE_KEYS: until a named key file exists, it shuts everyone out.
      XDG_CONFIG_HOME: /var/lib/tickside/keys
      # With no list any Host would do, such as a name that a web page has pointed at 127.0.0.1.
      TICKSIDE_ALLOWED_HOSTS: sidecar,${TICKSIDE_ALLOWED_HOSTS:-}
      TICKSIDE_ALLOWED_ORIGINS: ${TICKSIDE_ALLOWED_ORIGINS:-}
      # For hosted assistants: the https address of your proxy or tunnel, and your OpenID provider.
      TICKSIDE_PUBLIC_URL: ${TICKSIDE_PUBLIC_URL:-}
      TICKSIDE_OAUTH_ISSUER: ${TICKSIDE_OAUTH_ISSUER:-}
      TICKSIDE_ENABLE_WRITE: ${TICKSIDE_ENABLE_WRITE:-false}
      TICKSIDE_LOG_LEVEL: ${TICKSIDE_LOG_LEVEL:-}
    ports: ["127.0.0.1:${TICKSIDE_PORT:-8000}:8000"]
    volumes:
      - {type: volume, source: keys, target: /var/lib/tickside/keys}
      - {type: volume, source: token, target: /var/lib/tickside/token, read_only: true}
    # For the order of stopping. It does not wait for health: compute needs no gateway.
    depends_on: [gateway]
    mem_limit: 1280m
    healthcheck:
      test: [CMD, tickside, probe, "http://127.0.0.1:8000/health"]
      interval: 5s

  gateway:
    <<: *hardened
    build: {context: ., dockerfile: deploy/Dockerfile}
    user: "65532:65532"
    command: [gateway, --listen, "0.0.0.0:8081"]
    # The brokers' secrets that the config names, as NAME=value lines. The sidecar never sees them.
    env_file: [{path: "${TICKSIDE_SECRETS:-./secrets.env}", required: false}]
    environment:
      TICKSIDE_GATEWAY_TOKEN_FILE: /var/lib/tickside/token/gateway-token
      TICKSIDE_STATE_DIR: /var/lib/tickside/state
      TICKSIDE_CONFIG: /etc/tickside/config.yaml
      TICKSIDE_FEEDS: ${TICKSIDE_FEEDS:-}
      TICKSIDE_DATA: /bars
      TICKSIDE_DATA_TIMEZONE: ${TICKSIDE_DATA_TIMEZONE:-}
      TICKSIDE_DATE_ORDER: ${TICKSIDE_DATE_ORDER:-}
      TICKSIDE_DECIMAL_MARK: ${TICKSIDE_DECIMAL_MARK:-}
      TICKSIDE_LOG_LEVEL: ${TICKSIDE_LOG_LEVEL:-}
    volumes:
      - {type: volume, source: state, target: /var/lib/tickside/state}
      - {type: volume, source: token, target: /var/lib/tickside/token}
      - type: bind
        source: ${TICKSIDE_DATA:-./deploy/bars}
        target: /bars
        read_only: true
        bind: {create_host_path: false} # a mistyped folder is an error, not an empty market
      - type: bind
        source: ${TICKSIDE_CONFIG:-./deploy/kubernetes/config.yaml}
        target: /etc/tickside/config.yaml
        read_only: true
        bind: {create_host_path: false}
    healthcheck:
      test: [CMD, tickside, probe, "http://127.0.0.1:8081/health"]
      interval: 5s

  prometheus:
    <<: *hardened
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    user: "65534:65534" # the owner of /prometheus in that image
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - {type: bind, source: ./deploy/prometheus, target: /etc/prometheus, read_only: true}
      - {type: volume, source: metrics, target: /prometheus}
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]
      interval: 5s

volumes:
  keys:
  token:
  state:
  metrics:
