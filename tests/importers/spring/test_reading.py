"""Files, profiles and placeholders, by the rules of Boot's manual."""

import pytest

from harness.errors import InputError
from harness.importers.spring import find_pools
from harness.importers.spring.expressions import matches

CORE = "spring.task.execution.pool.core-size"
MAX = "spring.task.execution.pool.max-size"


def test_sources_override_in_boots_order(write):
    main = write(f"{CORE}: 1\n{MAX}: 99")

    def sizes(profile=None, **environ):
        return find_pools(main, profile, environ).pools[0].sizes.removesuffix("/unbounded")

    write(f"{CORE}=2", "application.properties")
    assert sizes() == "2/99"
    write(f"{CORE}: 3", "config/application.yml")
    write(f"{CORE}: 4", "application-a.yaml")
    write(f"{CORE}: 5", "application-b.yml")
    assert [sizes(), sizes("a,b"), sizes("b, a")] == ["3/99", "5/99", "4/99"]
    assert sizes(SPRING_PROFILES_ACTIVE="a") == "4/99"
    assert sizes("a", SPRING_TASK_EXECUTION_POOL_CORESIZE="6") == "6/99"
    assert sizes("a", SPRING_TASK_EXECUTION_POOL_CORE_SIZE="7") == "7/99"


def test_profile_file_is_read_over_the_main_file_beside_it(write, only_pool):
    write(f"{CORE}: 1\n{MAX}: 99")
    assert only_pool(f"{CORE}: 2", "application-prod.yml").sizes == "2/99/unbounded"


@pytest.mark.parametrize(
    "activation",
    [
        "spring.profiles.active: [x, big]",
        "spring.profiles.active: ${STAGE:big}",
        "spring.profiles.default: big",
        "spring.profiles.include: big",
        "spring.profiles: {active: prod, group.prod: [big]}",
    ],
)
def test_ways_to_activate_a_profile(activation, write, only_pool):
    write(f"{CORE}: 30", "application-big.yml")
    assert only_pool(f"{CORE}: 1\n{activation}").core.value == 30


@pytest.mark.parametrize(
    ("expression", "expected"),
    [("a | c", True), ("a & c", False), ("!c", True), ("(c | a) & !(c & b)", True), ("!a", False)],
)
def test_profile_expressions(expression, expected):
    assert matches(expression, ["a", "b"]) is expected


def test_properties_documents_split_only_at_an_unindented_separator(only_pool):
    text = f"{CORE}=1\n#---\nspring.config.activate.on-profile=prod\n #---\n{CORE}=2\n"
    assert only_pool(text, "a.properties").core.value == 1
    assert only_pool(text, "a.properties", "prod").core.origin == "a.properties:5"


def test_properties_may_hold_latin_1(only_pool):
    assert only_pool(b"# caf\xe9\n" + f"{CORE} 3 ".encode(), "a.properties").core.value == 3


def test_imports_override_the_importer_and_unseen_ones_are_flagged(write):
    write(f"{CORE}: 2\nspring.config.import: application.yml", "pools.yml")
    main = write(f"{CORE}: 1\nspring.config.import: [classpath:pools.yml, 'nacos:x']")
    survey = find_pools(main, environ={})
    assert survey.pools[0].core.origin == "pools.yml:1"
    circle, unseen = survey.findings
    assert "circle" in circle.message
    assert "not seen" in unseen.message


def test_a_later_list_replaces_the_whole_list(only_pool):
    key = "dynamictp.executors"
    text = f"{key}: [{{queueCapacity: 5}}, {{corePoolSize: 2}}]\n---\n{key}: [{{corePoolSize: 3}}]"
    assert only_pool(text).sizes == "3/?/1024"


def test_merge_keys_and_yaml_numbers(only_pool):
    text = "redis: &x {core-size: 010, max-size: 9}\n"
    text += "spring.task.execution.pool: {<<: *x, max-size: 1_000}"
    assert only_pool(text).sizes == "8/1000/unbounded"


@pytest.mark.parametrize(
    ("text", "environ", "core"),
    [
        (f"{CORE}: ${{N:4}}", {"N": "6"}, 6),
        (f"{CORE}: ${{app.base-size}}", {"APP_BASESIZE": "6"}, 6),
        (f"{CORE}: ${{app.base-size}}\napp.baseSize: 5", {}, 5),
        (f"{CORE}: ${{workers}}\nworkers: ${{WORKERS:4}}", {}, 4),
        (f"{CORE}: ${{A:${{B:1}}}}${{C:2}}", {}, 12),
    ],
)
def test_placeholders(text, environ, core, only_pool):
    assert only_pool(text, **environ).core.value == core


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ("${NOPE}", "needs ${NOPE}"),
        ("${a}\na: ${b}\nb: ${a}", "a -> b -> a"),
        ("@pool.core@", "filled in by the build"),
        ("{{ .Values.core }}", "filled in by the build"),
        ("'#{2 * 4}'", "expression"),
        ("${k0}\n" + "".join(f"k{n}: ${{k{n + 1}:}}${{k{n + 1}:}}\n" for n in range(60)), "100"),
    ],
)
def test_value_that_cannot_be_known_names_its_key(value, reason, only_pool):
    core = only_pool(f"{CORE}: {value}").core
    assert core.value is None
    assert f"application.yml:1: {CORE}" in core.problem.message
    assert reason in core.problem.message


@pytest.mark.parametrize(
    ("conditional", "sizes"),
    [
        ("a: 1", "2/9"),
        (f"{CORE}: 3", "?/9"),
        ("app.max: 3", "2/?"),
        ("spring.config.import: more.yml", "?/9"),
    ],
)
def test_an_unknown_profile_clouds_only_what_a_profile_sets(conditional, sizes, write, only_pool):
    write(f"{CORE}: 5", "more.yml")
    text = f"spring.profiles.active: '@env@'\n{CORE}: 2\n{MAX}: ${{app.max:9}}\n---\n"
    text += f"spring.config.activate.on-profile: a & b\n{conditional}"
    assert only_pool(text).sizes == f"{sizes}/unbounded"
    assert only_pool(text, profile="a").sizes == "2/9/unbounded"


def test_an_unknown_profile_may_be_any_that_has_a_file(write, only_pool):
    write(f"{CORE}: 5", "application-prod.yml")
    core = only_pool(f"spring.profiles.active: ${{STAGE}}\n{CORE}: 2").core
    assert core.value is None
    assert "--spring-profile" in core.problem.message


def test_application_json_beats_variables_and_can_add_a_pool(only_pool):
    text = '{"mail": {"core-pool-size": 3, "max-pool-size": null}}'
    pool = only_pool("a: 1", SPRING_APPLICATION_JSON=text, MAIL_COREPOOLSIZE="4")
    assert (pool.core.value, pool.core.origin) == (3, "SPRING_APPLICATION_JSON")


def test_bad_application_json_is_refused_unquoted(only_pool):
    with pytest.raises(InputError, match="SPRING_APPLICATION_JSON is no JSON object") as error:
        only_pool("a: 1", SPRING_APPLICATION_JSON="{hunter2")
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("location", "level"),
    [("absent.yml", "unknown"), ("optional:absent.yml", "note"), ("optional:file:.env", "warning")],
)
def test_imports_that_are_not_read_are_flagged(location, level, write):
    write(f"{CORE}=2", ".env")
    (finding,) = find_pools(write(f"spring.config.import: {location}"), environ={}).findings
    assert finding.level == level


@pytest.mark.parametrize("name", ["a*/application.yml", "application.YML", "application.yml.j2"])
def test_the_named_file_is_read_even_where_boot_would_not_look(name, only_pool):
    assert only_pool(f"{CORE}: 3", name).core.value == 3


def test_a_path_through_a_link_leads_where_the_link_does(write, tmp_path):
    write(f"{CORE}: 1")
    write(f"{CORE}: 2", "real/application.yml")
    (tmp_path / "link").symlink_to(write("", "real/decisions/a.txt").parent)
    assert find_pools(tmp_path / "link/../application.yml", environ={}).pools[0].core.value == 2
