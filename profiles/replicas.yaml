# Six pods share one database, which allows 97 connections. One pod may be down, and a deployment
# starts one more. Each is fine alone, but seven with 20 connections each are over the limit.
description: Replicas that share one database's connections
replicas: {count: 6, down: 1, surge: 1}
cpus: 1500m                             # of each replica
resources:
  db: {size: 20, timeout: 30s, limit: 97}
arrivals:
  - {rate: 900/s, for: 15s}             # to the whole service
steps:
  - cpu: 2ms
  - {wait: {median: 30ms, p99: 150ms}, uses: db}
slo: {p99: 500ms, loss: 0.1%, throughput: 850/s}
pool: tomcat
