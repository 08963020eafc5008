from dataclasses import dataclass, field

from harness.results.manifest import data_digest


@dataclass
class Released:
    core: int
    policy: str = "abort"


@dataclass
class Later:
    policy: str = "abort"
    added: list[int] = field(default_factory=list)
    token: str = field(default="", repr=False)
    core: int = field(kw_only=True)


def test_a_new_field_at_its_default_does_not_stop_a_resume():
    assert data_digest([Released(10)]) == data_digest([Later(core=10, token="secret")])


def test_any_other_value_does():
    plans = [Released(10), Released(11), Released(10, "discard"), Later(core=10, added=[1])]
    assert len(set(map(data_digest, plans))) == len(plans)
