# How many pods, and which sizes? Each has 2 CPUs, one may be down, and together they may hold 97
# database connections. Ask: poolproof size pods.yaml --replicas 6..12 --resource db=2..20
description: A whole Spring service on pods that share one database
replicas: {count: 6, down: 1}
cpus: 2                                 # of each replica
pools:
  web: tomcat
  async: 10/50/200
  mail: 8/8/500
resources:
  db: {size: 10, timeout: 30s, limit: 97}
arrivals:
  - {rate: 2700/s, for: 20s}            # to the whole service
steps:
  - cpu: 3ms
  - {wait: {median: 15ms, p99: 60ms}, uses: db}
  - spawn: {pool: async, count: 3, steps: [{wait: {median: 60ms, p99: 500ms}}]}
  - spawn: {pool: mail, join: false, name: receipt, slo: {p99: 30s}, steps: [{wait: 100ms}]}
slo: {p99: 1s, loss: 0.1%}
