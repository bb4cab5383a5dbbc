# A trial on one machine. The broker has no TLS or access control, and the passwords are public, so every
# port is published on loopback only.
name: fieldwarden

x-fieldwarden: &fieldwarden
  # Both services build it: given a shared name instead, Compose would first try to pull that.
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  postgres:
    image: &postgres postgres:17-alpine
    environment:
      POSTGRES_PASSWORD: trial-superuser
      FIELDWARDEN_PASSWORD: &password trial-broker
      FIELDWARDEN_READER_PASSWORD: &reader-password trial-reader
    volumes:
      - ./roles.sql:/docker-entrypoint-initdb.d/roles.sql:ro
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that runs roles.sql answers on the socket and then stops.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      retries: 30
    restart: unless-stopped

  broker:
    <<: *fieldwarden
    command: [serve, "--listen=0.0.0.0:7411", "--metrics-listen=0.0.0.0:7412", --insecure, --policies=builtin]
    environment:
      FIELDWARDEN_DATABASE_URL: postgres://fieldwarden@postgres:5432/fieldwarden
      PGPASSWORD: *password
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      # Prometheus scrapes them instead.
      OTEL_METRICS_EXPORTER: none
    ports: ["127.0.0.1:7411:7411", "127.0.0.1:7412:7412"]
    healthcheck:
      test: [CMD, fieldwarden, policy, list, "--server=http://127.0.0.1:7411"]
      interval: 5s
      retries: 12
    stop_grace_period: 30s
    depends_on:
      postgres: {condition: service_healthy}
      collector: {condition: service_started}

  demo:
    <<: *fieldwarden
    command: [demo, --traffic, "--server=http://broker:7411"]
    # As process 1, a program ignores any signal that it has no handler for.
    init: true
    depends_on:
      broker: {condition: service_healthy}

  # Lets Grafana read the views, which exist once the broker has started.
  reader:
    image: *postgres
    command: [psql, "postgres://fieldwarden@postgres:5432/fieldwarden", --set=ON_ERROR_STOP=1, --file=/reader.sql]
    environment:
      PGPASSWORD: *password
    volumes: ["../grafana/reader.sql:/reader.sql:ro"]
    depends_on:
      broker: {condition: service_healthy}

  collector:
    image: otel/opentelemetry-collector:0.150.1
    # For an agent on this machine.
    ports: ["127.0.0.1:4318:4318"]
    volumes: ["./collector.yaml:/etc/otelcol/config.yaml:ro"]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/alerts.yaml:/etc/prometheus/alerts.yaml:ro
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.2.1
    environment:
      FIELDWARDEN_READER_PASSWORD: *reader-password
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /var/lib/grafana/dashboards/ownership.json
    volumes:
      - ../grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../grafana/dashboards:/var/lib/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped
    depends_on:
      prometheus: {condition: service_started}
      reader: {condition: service_completed_successfully}

volumes:
  postgres:
