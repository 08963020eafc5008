server:
  address: 127.0.0.1
  tomcat:
    threads:
      min-spare: 10
      max: 200
    mbeanregistry:
      enabled: true  # Without it, Tomcat's threads are missing from the metrics.

spring:
  application:
    name: shop
  datasource:
    hikari:
      maximum-pool-size: 10
      connection-timeout: 30000

shop:
  quotes:
    core-pool-size: 10
    max-pool-size: 50
    queue-capacity: 200
    keep-alive-seconds: 60
    rejection-policy: abort

management:
  endpoints:
    web:
      exposure:
        include: health, prometheus
  metrics:
    distribution:
      # Histograms let `poolproof fit` see the slow tail, and not just the mean.
      percentiles-histogram:
        http.server.requests: true
        executor: true
        hikaricp.connections: true
