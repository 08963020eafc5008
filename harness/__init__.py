"""Back or refute thread-pool settings by running real bounded pools under load.

Names load on first use, so that `harness.pool` and `--help` need nothing heavy.
"""

TYPE_CHECKING = False  # Importing `typing` for this would slow the start of every run.
if TYPE_CHECKING:
    from harness.api.capacities import capacity as capacity
    from harness.api.comparing import Comparison as Comparison
    from harness.api.comparing import compare as compare
    from harness.api.fitting import Fit as Fit
    from harness.api.fitting import fit as fit
    from harness.api.listing_pools import PoolListing as PoolListing
    from harness.api.listing_pools import pools as pools
    from harness.api.load_testing import load as load
    from harness.api.probing import Probe as Probe
    from harness.api.probing import probe as probe
    from harness.api.reporting import read_result as read_result
    from harness.api.reporting import redraw as redraw
    from harness.api.result import Decisions as Decisions
    from harness.api.result import Result as Result
    from harness.api.serving import serve as serve
    from harness.api.sizing import size as size
    from harness.api.sweeping import check as check
    from harness.api.sweeping import check_all as check_all
    from harness.api.sweeping import sweep as sweep
    from harness.api.validating import Validation as Validation
    from harness.api.validating import validate as validate
    from harness.errors import InputError as InputError
    from harness.errors import RunError as RunError
    from harness.version import __version__ as __version__

_HOMES = {
    "api.capacities": ("capacity",),
    "api.comparing": ("Comparison", "compare"),
    "api.listing_pools": ("PoolListing", "pools"),
    "api.load_testing": ("load",),
    "api.fitting": ("Fit", "fit"),
    "api.reporting": ("read_result", "redraw"),
    "api.serving": ("serve",),
    "api.sizing": ("size",),
    "api.probing": ("Probe", "probe"),
    "api.result": ("Decisions", "Result"),
    "api.sweeping": ("check", "check_all", "sweep"),
    "api.validating": ("Validation", "validate"),
    "errors": ("InputError", "RunError"),
    "version": ("__version__",),
}


def __dir__() -> list[str]:
    return [name for names in _HOMES.values() for name in names]


if not TYPE_CHECKING:  # A type checker would take this as leave to use any name.

    def __getattr__(name: str) -> object:
        import importlib

        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"harness.{home}"), name)
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
