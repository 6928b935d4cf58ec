groups:
  - name: tickside
    rules:
      - alert: TicksideDown
        expr: up{job=~"tickside.*"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: TicksideGatewayUnreachable
        expr: tickside_gateway_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use the gateway; its log says why."

      # Outages too short for the rule above. Each is at least two changes.
      - alert: TicksideGatewayFlapping
        expr: changes(tickside_gateway_breaker_state[15m]) >= 6 and tickside_gateway_up == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps losing the gateway."

      - alert: TicksideFeedDown
        expr: tickside_feed_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.feed }} feed is failing."

      # Every gateway on one state directory reports the same runs.
      - alert: TicksideRunLate
        expr: max(tickside_runs_late) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Strategy runs that are behind their bars: {{ $value }}. get_strategies says why."

      - alert: TicksideRunPaused
        expr: max(tickside_runs{status="paused"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "Strategy runs that are paused: {{ $value }}. get_strategies says why."

      # A series begins at its first error, which increase() cannot see; the second half does.
      - alert: TicksideInternalError
        expr: |
          sum by (role, tool) (
            increase(tickside_errors_total{code="internal"}[10m]) > 0
            or (tickside_errors_total{code="internal"} > 0 unless tickside_errors_total{code="internal"} offset 10m)
          )
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.tool }} met a bug in the {{ $labels.role }}; its log has the cause."

      # Callers' own mistakes do not count.
      - alert: TicksideCallsFailing
        expr: |
          sum by (tool) (rate(tickside_errors_total{role="sidecar", code=~"internal|timeout|overloaded|feed_unavailable|gateway_unavailable"}[5m]))
            / sum by (tool) (rate(tickside_calls_total{role="sidecar"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of calls to {{ $labels.tool }} fail."

      # get_events is left out, since it waits on purpose.
      - alert: TicksideCallsSlow
        expr: histogram_quantile(0.95, sum by (tool, le) (rate(tickside_call_duration_seconds_bucket{role="sidecar", tool!="get_events"}[5m]))) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of calls to {{ $labels.tool }} take more than 2.5 s."

      - alert: TicksideCallersRefused
        expr: sum by (code) (rate(tickside_refusals_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 6 requests a minute are refused as {{ $labels.code }}."
