# A consumer polls 50 records, waits until all are handled, and polls again. A batch that outlasts
# the deadline, as with Kafka's max.poll.interval.ms, is lost: the consumer is dropped from its group.
description: A Kafka-style consumer whose batches have a deadline
arrivals:
  - {batch: 50, delay: 0ms, deadline: 3s, for: 15s}
steps:
  - wait: {median: 80ms, p99: 400ms}
slo: {loss: 0%, throughput: 20/s}
pool: single
grid: {core: [2, 4, 8], queue: [unbounded]}
