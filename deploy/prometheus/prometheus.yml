global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: tickside-sidecar
    static_configs:
      - targets: ["sidecar:8000"]
  - job_name: tickside-gateway
    static_configs:
      - targets: ["gateway:8081"]
