# Two @Scheduled jobs share Spring's one scheduler thread. While the export runs, the heartbeat
# cannot, so its firings come late or are skipped.
description: A slow and a quick job on one scheduler thread
mix:
  - name: export
    arrivals: [{periodic: 5s, for: 30s}]
    steps: [{wait: {median: 2s, p99: 3s}}]
  - name: heartbeat
    arrivals: [{periodic: 250ms, for: 30s}]
    steps: [{wait: 20ms}]
    slo: {max: 200ms}                   # a limit for this job alone
pool: single
grid: {core: [2], queue: [unbounded]}
