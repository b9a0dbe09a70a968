# Prometheus rules for one pool.
# Every worker reports the same queue gauges, hence max().
groups:
  - name: flowhand
    rules:
      - alert: FlowhandNoWorkerReady
        expr: (sum(flowhand_ready) or vector(0)) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker is ready, so nobody is answered. Run `flowhand doctor`.
      - alert: FlowhandBacklogIsOld
        expr: max(flowhand_queue_oldest_seconds) > 300
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A request has waited over five minutes for a free slot. Add workers, or look at the model.
      - alert: FlowhandTurnsFail
        expr: >-
          sum(rate(flowhand_turns_total{outcome!~"ok|truncated|cancelled"}[10m]))
          / sum(rate(flowhand_turns_total[10m])) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of the turns end in an error. The label `outcome` has its code.
      - alert: FlowhandFirstTokenIsSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(flowhand_first_token_seconds_bucket[10m]))) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One answer in twenty takes over 10 s to begin. With a model on a CPU, raise this limit.
      - alert: FlowhandDeadLetters
        expr: max(flowhand_dead_letters) > 0
        labels: {severity: warning}
        annotations:
          summary: A request crashed workers until it was given up. See `flowhand queue list`.
      - alert: FlowhandTakeovers
        expr: sum(increase(flowhand_takeovers_total[15m])) > 3
        labels: {severity: warning}
        annotations:
          summary: Workers die or freeze in the middle of turns. Look for out-of-memory kills.
      - alert: FlowhandRefusesRequests
        expr: sum by (code) (rate(flowhand_refused_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Requests keep being refused as {{ $labels.code }}. The workers' logs name the user.
      - alert: FlowhandDropsMessages
        expr: sum by (reason) (rate(flowhand_dropped_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Messages keep being dropped with no reply ({{ $labels.reason }}). Look for a loop in a flow.
