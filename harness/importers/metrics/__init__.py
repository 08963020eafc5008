"""Reads metrics: scrapes, Grafana's exports, and a Prometheus server and its answers."""
