description: Checkouts during a sale. Each runs one query, then asks three carriers side by side
pools:
  web: {spring: "../src/main/resources/application.yml:server.tomcat"}
  quotes: {spring: "../src/main/resources/application.yml:shop.quotes"}
resources:
  db: {spring: "../src/main/resources/application.yml:spring.datasource.hikari"}
arrivals: [{rate: 60/s, for: 25s}]
steps:
  - {wait: {median: 15ms, p99: 60ms}, uses: db}
  - spawn: {pool: quotes, count: 3, steps: [{wait: {median: 60ms, p99: 500ms}}]}
slo: {p99: 1s, loss: 0.1%}
