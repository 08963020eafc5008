"""The setups that the model is held to. They were fixed before any of them was run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Setup:
    name: str
    quotes: str  # The @Async pool.
    rate_per_s: int = 60
    tomcat_threads: int = 200
    connections: int = 10
    connection_timeout_ms: int = 30_000


SECONDS = 25
COLD_STARTS = 5
SLO = {"p99": "1s", "loss": "1%"}

# Played on the model with the shop's true times, so a miss is the simulator's.
MECHANICS = (
    Setup("growing", "10/50/200"),
    Setup("growing, short queue", "10/50/20"),
    Setup("growing, no queue", "10/24/0"),
    Setup("fixed, ample", "30/30/200"),
    Setup("fixed, tight", "20/20/200"),
    Setup("fixed, too small", "12/12/50"),
    Setup("few connections", "30/30/200", connections=2),
    Setup("short of connections", "30/30/200", connections=1, connection_timeout_ms=500),
    Setup("short of Tomcat threads", "30/30/200", tomcat_threads=8),
    Setup("caller-runs", "10/10/20:caller-runs"),
)

# Predicted from a profile that `fit` made of the shop's metrics, at this load on its own pools.
CALM = Setup("calm", "10/50/200", 20)
CALM_SECONDS = 120
PREDICTIONS = (
    Setup("as shipped", "10/50/200", 10),
    Setup("as shipped", "10/50/200", 50),
    Setup("as shipped", "10/50/200", 100),
    Setup("growing, short queue", "8/40/30", 70),
    Setup("growing, no queue", "8/16/0", 45),
    Setup("fixed, ample", "24/24/100", 45),
    Setup("fixed, ample", "48/48/100", 110),
    Setup("fixed, too small", "16/16/60", 90),
    Setup("fixed, long queue", "8/8/400", 45),
    Setup("short of connections", "40/40/100", 80, connections=1, connection_timeout_ms=750),
    Setup("short of Tomcat threads", "24/24/100", 45, tomcat_threads=6),
    Setup("caller-runs", "12/12/10:caller-runs", 70),
)
