"""The pools that a Spring Boot configuration sets up, and the keys that would set others."""

from harness.importers.spring.binding import Binding
from harness.importers.spring.choose import choose_pool, read_pool
from harness.importers.spring.hikari import Connections, read_connections
from harness.importers.spring.properties import Properties, as_environment, as_yaml
from harness.importers.spring.survey import Survey, find_pools
from harness.importers.spring.writing import connection_properties, pool_properties

__all__ = [
    "Binding",
    "Connections",
    "Properties",
    "Survey",
    "as_environment",
    "as_yaml",
    "choose_pool",
    "connection_properties",
    "find_pools",
    "pool_properties",
    "read_connections",
    "read_pool",
]
