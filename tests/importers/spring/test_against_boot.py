"""Generated projects, read by us and started by the real Spring Boot, in one JVM.

POOLPROOF_SPRING_TREES sets how many, and POOLPROOF_SPRING_BOOT the release. `-s` shows the counts.
"""

import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness.errors import InputError
from harness.importers.spring import (
    Binding,
    as_environment,
    as_yaml,
    choose_pool,
    connection_properties,
    find_pools,
    pool_properties,
    read_connections,
)
from harness.spec.pool import PoolSpec
from tests.importers.spring.trees import POOL, Tree

pytestmark = pytest.mark.maven

BOOT = Path(__file__).parent / "boot"
TREES = int(os.environ.get("POOLPROOF_SPRING_TREES", 150))
MAIN = "src/main/resources/application.properties"
INT_MAX = 2**31 - 1


class Project:
    """A folder, and a JVM that starts Boot in it on request."""

    def __init__(self, folder, process):
        self.folder, self._process = folder, process

    def fill(self, files):
        for each in self.folder.iterdir():
            shutil.rmtree(each) if each.is_dir() else each.unlink()
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(text.encode())

    def start(self, variables):
        """Its profiles and seven numbers, or why it refuses to start."""
        line = "\t".join(f"{name}={text}" for name, text in variables.items())
        print(line, file=self._process.stdin, flush=True)
        first, *rest = self._process.stdout.readline().rstrip("\n").split("\t")
        assert rest, "the JVM has ended"
        return rest[0] if first == "refused" else [first, *map(int, rest)]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    listing = tmp_path_factory.mktemp("maven") / "classpath"
    release = os.environ.get("POOLPROOF_SPRING_BOOT")
    maven = [shutil.which("mvn"), "-B", "-q", "dependency:build-classpath"]
    maven += [f"-Dmdep.outputFile={listing}", *([f"-Dboot.version={release}"] if release else [])]
    subprocess.run(maven, cwd=BOOT, check=True)
    jars = [each for each in listing.read_text().split(os.pathsep) if "logback" not in each]
    java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m"]
    java += ["-Dorg.springframework.boot.logging.LoggingSystem=none", "-cp", os.pathsep.join(jars)]
    folder = tmp_path_factory.mktemp("project")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*java, BOOT / "Resolve.java"], cwd=folder, **pipes) as process:
        yield Project(folder, process)


def our_answer(main, variables, monkeypatch):
    """As `Project.start` gives it, or else our message."""
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", variables)
        patch.setattr(Binding, "load_without_circles", Binding.load)  # Boot lets a circle pass.
        try:
            pool = choose_pool(f"{main}:{POOL}", None)
            connections = read_connections(Binding(main))
        except InputError as error:
            return str(error)
    return [
        ",".join(find_pools(main, None, variables).profiles),
        pool.core,
        pool.max or INT_MAX,
        INT_MAX if pool.queue is None else pool.queue,
        pool.keep_alive_s,
        pool.core_timeout,
        connections.size,
        round(connections.timeout_s * 1000) if connections.timeout_s else INT_MAX,
    ]


def test_generated_projects_agree_with_boot(project, monkeypatch):
    counts, differences = Counter(), []
    for seed in range(TREES):
        tree = Tree(seed)
        project.fill(tree.files)
        boots = project.start(tree.variables)
        ours = our_answer(project.folder / tree.main, tree.variables, monkeypatch)
        if isinstance(ours, str) and isinstance(boots, str):
            counts["refused by both"] += 1
        elif ours == boots:
            counts["the same"] += 1
        elif isinstance(ours, str) and "yourself" in ours:  # Said only if all is merely unknown.
            counts["unknown to us"] += 1
        else:
            differences.append(f"seed {seed}\n  Boot: {boots}\n  ours: {ours}")
    print(dict(counts))
    assert not differences, "\n".join(differences)
    assert counts["the same"] > 0.7 * TREES


@pytest.mark.parametrize(
    ("files", "variables"),
    [
        ({MAIN: f"{POOL}.core-size=3\n#--- \n  # note\nspring.config.activate.on-profile=a\n"}, {}),
        (
            {
                MAIN: "",
                "a-x.properties": f"{POOL}.core-size=3",
                "b.properties": f"{POOL}.core-size=4",
            },
            {
                "SPRING_PROFILES_ACTIVE": "x",
                "SPRING_CONFIG_IMPORT": "optional:file:a.properties,file:b.properties",
            },
        ),
    ],
)
def test_what_boot_3_and_4_read_differently_is_unknown(project, monkeypatch, files, variables):
    """Boot 3.5.7 and 4.2.1 were seen to take different core sizes from each of these."""
    project.fill(files)
    assert "Boot 3" in our_answer(project.folder / MAIN, variables, monkeypatch)


def test_written_keys_give_that_pool_in_boot(project):
    main = "src/main/resources/application.yml"
    text = "spring.task.execution.pool: {coreSize: 1, max_size: 2}\n"
    project.fill({main: text})
    binding = Binding(project.folder / main)
    sets = [
        pool_properties(PoolSpec(5, 20, 0, keep_alive_s=90), binding),
        connection_properties(7, binding, timeout_s=2.5),
    ]
    expected = ["default", 5, 20, 0, 90, 0, 7, 2500]
    inherited = {"SPRING_TASK_EXECUTION_POOL_MAX_SIZE": "99"}
    assert project.start(inherited | as_environment(sets, inherited)) == expected
    project.fill({main: f"{text}---\n{as_yaml(sets)}"})
    assert project.start({}) == expected
