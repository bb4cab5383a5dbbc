"""The loads that are measured."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Case:
    """One load, and the broker that takes it."""

    name: str
    load: Literal["no-change", "churn", "novel", "change", "batch", "contend", "deployment"] = "no-change"
    resources: int = 1_000
    leaves: int = 50
    items: int = 5
    managers: int = 1
    workers: int = 32
    cache_mib: int | None = None
    replicas: int = 1
    is_embedded: bool = False
    has_peer: bool = False
    # TLS, and a static token with a grant.
    is_secured: bool = False
    # Metrics on, and 1% of traces sent to a receiver.
    is_observed: bool = False
    # Offers ten times the rate that this earlier case reached.
    overloads: str | None = None


# The engine runs on every call.
_SCALING = Case("scaling", load="novel", resources=4, workers=1)

CASES = (
    Case("no-change", has_peer=True),
    # Far more than the cache has states for. The peer's figures are those of no-change, as an apply is sent no status.
    Case("status", load="churn", resources=20_000),
    Case("secured", is_secured=True),
    Case("observed", is_observed=True),
    Case("change", load="change", has_peer=True),
    # 32 changes to a call. The peer's figures are those of change, as it has no batches.
    Case("batch", load="batch", workers=8),
    # Each of the overload's workers needs a resource, so its base has as many, which the cache cannot hold.
    Case("change-uncached", load="change", resources=10_000),
    Case("overload", load="change", resources=10_000, workers=10_000, overloads="change-uncached"),
    Case("one-worker", workers=1, has_peer=True),
    # The API server would need minutes to create 1,000 of these.
    Case("large", leaves=5_000, resources=64, has_peer=True),
    *(replace(_SCALING, name=f"leaves-{count}", leaves=count) for count in (500, 5_000)),
    *(replace(_SCALING, name=f"items-{count}", items=count) for count in (100, 1_000)),
    *(replace(_SCALING, name=f"managers-{count}", managers=count) for count in (25, 250)),
    *(replace(_SCALING, name=f"status-{count}", load="churn", managers=count) for count in (25, 250)),
    Case("contend", load="contend", resources=1),
    Case("novel", load="novel"),
    Case("novel-uncached", load="novel", resources=20_000),
    Case("deployment", load="deployment"),
    Case("embedded", is_embedded=True),
    Case("two-replicas", replicas=2),
    # Last, so that no other case pays for vacuuming its rows.
    Case("many-resources", resources=100_000, cache_mib=8),
)
