# The commonest Spring service. A request on Tomcat runs a query, makes three calls side by side on
# an @Async executor, and leaves a receipt to be mailed. The calls keep 16 threads busy, which is
# more than the executor's core of 10, so requests wait seconds for it while Tomcat looks idle.
description: A Spring service with Tomcat, a database and a fan-out
pools:
  web: tomcat                           # requests arrive at the first
  async: 10/50/200
  mail: 8/8/500
resources:
  db: {size: 10, timeout: 30s}
arrivals:
  - {rate: 60/s, for: 20s}
steps:
  - {wait: {median: 15ms, p99: 60ms}, uses: db}
  - spawn: {pool: async, count: 3, steps: [{wait: {median: 60ms, p99: 500ms}}]}
  - spawn: {pool: mail, join: false, name: receipt, slo: {p99: 30s}, steps: [{wait: 100ms}]}
slo: {p99: 1s, loss: 0.1%}
