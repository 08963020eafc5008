description: Level traffic that needs a few more threads than core
arrivals:
- rate: 130/s
  for: 15s
steps:
- wait:
    median: 80ms
    p99: 400ms
payload: 16KiB
slo:
  p99: 800ms
  loss: 0.1%
pool: 10/50/200
grid:
  core:
  - '10'
  - '25'
  - '50'
  max:
  - '50'
  queue:
  - '0'
  - '20'
  - '200'
