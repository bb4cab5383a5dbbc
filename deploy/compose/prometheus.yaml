global:
  # Short, so that the dashboards fill within a minute.
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [/etc/prometheus/alerts.yaml]

scrape_configs:
  - job_name: fieldwarden
    static_configs:
      - targets: ["broker:7412"]
  - job_name: collector
    # Keeps each sender's own job and instance.
    honor_labels: true
    static_configs:
      - targets: ["collector:8889"]
