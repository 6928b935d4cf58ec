# promtool test rules alerts_test.yml. Samples are a minute apart.
# Each test has a series that must fire its alert, and a near miss that must not.
rule_files: [alerts.yml]

tests:
  - name: a stopped role fires; a restart or another job does not
    interval: 1m
    input_series:
      - {series: 'up{job="tickside-gateway", instance="gateway:8081"}', values: 1 0 0 0}
      - {series: 'up{job="tickside-sidecar", instance="sidecar:8000"}', values: 1 1 1 0}
      - {series: 'up{job="other", instance="other:80"}', values: 0 0 0 0}
    alert_rule_test:
      - alertname: TicksideDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: tickside-gateway, instance: "gateway:8081"}
            exp_annotations: {summary: "gateway:8081 does not answer."}

  - name: a long outage is unreachable, three short ones are flapping, and one is neither
    interval: 1m
    input_series:
      - {series: 'tickside_gateway_up{instance="long"}', values: 1 0 0 0 0 0 0 0}
      - {series: 'tickside_gateway_breaker_state{instance="long"}', values: 0 2 1 2 1 2 1 2}
      - {series: 'tickside_gateway_up{instance="thrice"}', values: 1 0 1 0 1 0 1 1}
      - {series: 'tickside_gateway_breaker_state{instance="thrice"}', values: 0 2 0 2 0 2 0 0}
      - {series: 'tickside_gateway_up{instance="once"}', values: 1 1 1 1 1 0 1 1}
      - {series: 'tickside_gateway_breaker_state{instance="once"}', values: 0 0 0 0 0 2 0 0}
    alert_rule_test:
      - alertname: TicksideGatewayUnreachable
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: long}
            exp_annotations: {summary: long cannot use the gateway; its log says why.}
      - alertname: TicksideGatewayFlapping
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: thrice}
            exp_annotations: {summary: thrice keeps losing the gateway.}

  - name: a feed fires after five minutes
    interval: 1m
    input_series:
      - {series: 'tickside_feed_up{feed="files"}', values: 1 0 0 0 0 0 0}
      - {series: 'tickside_feed_up{feed="demo"}', values: 1 1 0 0 0 0 0}
    alert_rule_test:
      - alertname: TicksideFeedDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, feed: files}
            exp_annotations: {summary: The files feed is failing.}

  - name: a first bug and a later one fire; an old one does not
    interval: 1m
    input_series:
      - {series: 'tickside_errors_total{role="sidecar", tool="compute", code="internal"}', values: _x18 1 1 1}
      - {series: 'tickside_errors_total{role="gateway", tool="get_quote", code="internal"}', values: 1+0x18 2 2}
      - {series: 'tickside_errors_total{role="gateway", tool="get_history", code="internal"}', values: 3+0x20}
      - {series: 'tickside_errors_total{role="sidecar", tool="health", code="invalid_argument"}', values: 0+9x20}
    alert_rule_test:
      - alertname: TicksideInternalError
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, role: sidecar, tool: compute}
            exp_annotations: {summary: compute met a bug in the sidecar; its log has the cause.}
          - exp_labels: {severity: warning, role: gateway, tool: get_quote}
            exp_annotations: {summary: get_quote met a bug in the gateway; its log has the cause.}

  - name: 6% of our failures fire; 4% with many of the caller's do not
    interval: 1m
    input_series:
      - {series: 'tickside_calls_total{role="sidecar", tool="get_quote"}', values: 0+100x15}
      - {series: 'tickside_calls_total{role="gateway", tool="get_quote"}', values: 0+100x15}
      - {series: 'tickside_errors_total{role="sidecar", tool="get_quote", code="feed_unavailable"}', values: 0+6x15}
      - {series: 'tickside_calls_total{role="sidecar", tool="compute"}', values: 0+100x15}
      - {series: 'tickside_errors_total{role="sidecar", tool="compute", code="overloaded"}', values: 0+4x15}
      - {series: 'tickside_errors_total{role="sidecar", tool="compute", code="invalid_argument"}', values: 0+50x15}
    alert_rule_test:
      - alertname: TicksideCallsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, tool: get_quote}
            exp_annotations: {summary: Over 5% of calls to get_quote fail.}

  - name: 10% of slow calls fire; 2% do not
    interval: 1m
    input_series:
      - {series: 'tickside_call_duration_seconds_bucket{role="sidecar", tool="compute", le="2.5"}', values: 0+90x15}
      - {series: 'tickside_call_duration_seconds_bucket{role="sidecar", tool="compute", le="10"}', values: 0+100x15}
      - {series: 'tickside_call_duration_seconds_bucket{role="sidecar", tool="compute", le="+Inf"}', values: 0+100x15}
      - {series: 'tickside_call_duration_seconds_bucket{role="sidecar", tool="get_events", le="10"}', values: 0+0x15}
      - {series: 'tickside_call_duration_seconds_bucket{role="sidecar", tool="get_events", le="+Inf"}', values: 0+100x15}
      - {series: 'tickside_call_duration_seconds_bucket{role="sidecar", tool="get_quote", le="2.5"}', values: 0+98x15}
      - {series: 'tickside_call_duration_seconds_bucket{role="sidecar", tool="get_quote", le="10"}', values: 0+100x15}
      - {series: 'tickside_call_duration_seconds_bucket{role="sidecar", tool="get_quote", le="+Inf"}', values: 0+100x15}
    alert_rule_test:
      - alertname: TicksideCallsSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, tool: compute}
            exp_annotations: {summary: Over 5% of calls to compute take more than 2.5 s.}

  - name: refusals add up across replicas
    interval: 1m
    input_series:
      - {series: 'tickside_refusals_total{instance="a", code="unauthorized"}', values: 0+4x15}
      - {series: 'tickside_refusals_total{instance="b", code="unauthorized"}', values: 0+4x15}
      - {series: 'tickside_refusals_total{instance="a", code="too_large"}', values: 0+5x15}
    alert_rule_test:
      - alertname: TicksideCallersRefused
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, code: unauthorized}
            exp_annotations: {summary: Over 6 requests a minute are refused as unauthorized.}

  - name: a run that stays late fires once for two gateways; one that catches up does not
    interval: 1m
    input_series:
      - {series: 'tickside_runs_late{instance="a"}', values: 0 1 1 1 0 0 0 2+0x6}
      - {series: 'tickside_runs_late{instance="b"}', values: 0 1 1 1 0 0 0 2+0x6}
    alert_rule_test:
      - {alertname: TicksideRunLate, eval_time: 3m, exp_alerts: []}
      - {alertname: TicksideRunLate, eval_time: 11m, exp_alerts: []}
      - alertname: TicksideRunLate
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Strategy runs that are behind their bars: 2. get_strategies says why."}

  - name: a paused run fires until it is stopped; a running one does not
    interval: 1m
    input_series:
      - {series: 'tickside_runs{status="running"}', values: 3 3 2 2 2}
      - {series: 'tickside_runs{status="paused"}', values: 0 0 1 1 0}
    alert_rule_test:
      - {alertname: TicksideRunPaused, eval_time: 1m, exp_alerts: []}
      - alertname: TicksideRunPaused
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Strategy runs that are paused: 1. get_strategies says why."}
      - {alertname: TicksideRunPaused, eval_time: 4m, exp_alerts: []}
