# Micrometer: 2,427 requests in 121 s (20.1/s), median 155 ms, p99 758 ms.
# - A rate averaged over 121 s hides shorter bursts. Requests come at random at each rate, and no
#   peak is averaged away. For headroom, check with --load 1.5.
# - Going by counts and times, each GET /checkout gives quotes 3 tasks at once, and waits.
# - The process used 1.22 ms of CPU for each request, with garbage collection, compiling and
#   background work. That overstates it at a light load.
# - On the simulator, this profile gives back what was observed: p99 767 ms against 758 ms observed,
#   loss 0% against 0% observed.
description: Fitted from calm-before.txt, calm-after.txt
pools:
  web: {spring: '../../examples/shop/src/main/resources/application.yml:server.tomcat.threads'}
  quotes: {spring: '../../examples/shop/src/main/resources/application.yml:shop.quotes'}
resources:
  db: {spring: '../../examples/shop/src/main/resources/application.yml:spring.datasource.hikari'}
cpus: 2
arrivals:
  - {rate: 20.07/s, for: 120.9s}                      # at 0 ms
steps:
  - uses: db
    wait:
      percentiles: {0: 1.748ms, 1: 3.904ms, 50: 14.62ms, 90: 31.59ms, 99: 58.64ms, 99.9: 80.95ms,
        99.95: 87.14ms, 99.99: 120.5ms, 100: 134.2ms}
  - spawn:
      pool: quotes
      count: 3
      steps:
        - {cpu: 0.4079ms}
        - wait:
            percentiles: {0: 1.34ms, 1: 6.883ms, 50: 59.55ms, 90: 197.1ms, 99: 517.9ms,
              99.9: 973.1ms, 99.95: 1.298s, 99.99: 1.807s, 100: 2.147s}
# A starting point: twice the p99 at calm times. Say what you really need.
slo: {p99: 2s, loss: 0.1%}
