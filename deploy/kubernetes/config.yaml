# The gateway's accounts and limits, for Kubernetes and for Compose. See docs/config.md.
accounts:
  - key: paper
    driver: paper
    cash: 100000
    currency: USD
