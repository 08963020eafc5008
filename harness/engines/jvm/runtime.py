"""Makes the driver ready on one JVM: compiles it, tries the options, archives its classes."""

import errno
import io
import os
import shutil
import threading
import zipfile
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from harness.engines.base import Caps, Watch
from harness.engines.cache import cache_folder, digest
from harness.engines.driver import Launch, play_in_driver
from harness.engines.jvm.cache import made_once
from harness.engines.jvm.flags import launch_flags
from harness.engines.jvm.jdk import (
    INSTALL,
    OLDEST_JDK,
    Jdk,
    complaint,
    find_jdk,
    run_tool,
    without_inherited_options,
)
from harness.engines.wire import read_message
from harness.errors import InputError
from harness.spec.pool import parse_pool
from harness.spec.setup import Setup
from harness.workload.build import build_schedule
from harness.workload.script import probe_script, without_units

_SOURCES = Path(__file__).parent / "java"
_MAIN = "poolproof.Main"
_ROOM_BYTES = 2**20
_loading = threading.Lock()


@dataclass(frozen=True)
class Runtime:
    """A JVM that runs the driver, as it describes itself under the user's options."""

    java: Path
    jar: Path
    archive: Path | None  # Of loaded classes, which saves start-up CPU.
    name: str
    version: str
    feature: int
    collectors: str
    heap_bytes: int

    def command(self, flags: list[str], classpath: str | None = None) -> list[str]:
        if classpath:
            return _command(self.java, f"{self.jar}{os.pathsep}{classpath}", flags)
        sharing = [f"-XX:SharedArchiveFile={self.archive}"] if self.archive else []
        return _command(self.java, self.jar, [*sharing, *flags])


def load_runtime(options: tuple[str, ...], *, frugal: bool = True) -> Runtime:
    with _loading:
        return _load(find_jdk(), cache_folder("jvm"), options, frugal)


@cache
def _load(jdk: Jdk, folder: Path, options: tuple[str, ...], frugal: bool) -> Runtime:
    sources = sorted(_SOURCES.glob("*.java"))
    key = digest(source.read_bytes() for source in sources)
    jar = made_once(folder / f"driver-{key}.jar", partial(_compile, jdk, sources))
    facts = _describe(jdk.java, jar, options, frugal)
    if jar.parent != folder or not frugal:  # An archive would not repay its making.
        return Runtime(jdk.java, jar, None, *facts)
    # A JVM passes over an archive that was made by another, or from a jar of another date.
    key = digest(str(part).encode() for part in (jdk.java, facts[1], jar, jar.stat().st_mtime))
    archive = made_once(folder / f"classes-{key}.jsa", partial(_archive, jdk.java, jar))
    return Runtime(jdk.java, jar, archive if archive.stat().st_size else None, *facts)


def _command(java: Path, jar: Path | str, flags: list[str]) -> list[str]:
    return [str(java), *flags, "-cp", str(jar), _MAIN]


def _compile(jdk: Jdk, sources: list[Path], jar: Path) -> None:
    classes = jar.parent / "classes"
    quick = ["-J-XX:TieredStopAtLevel=1", "-J-XX:-UsePerfData", "-proc:none"]
    # Inline concatenation spares each run the start-up of its method handles.
    target = ["--release", str(OLDEST_JDK), "-XDstringConcat=inline", "-d", str(classes)]
    finished = run_tool([jdk.javac, *quick, *target, *sources])
    if finished.returncode and shutil.disk_usage(jar.parent).free < _ROOM_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if finished.returncode:
        raise InputError(
            f"{jdk.javac} could not compile the JVM driver ({complaint(finished)}). {INSTALL}"
        )
    with zipfile.ZipFile(jar, "w") as packed:
        for compiled in classes.rglob("*.class"):
            packed.write(compiled, compiled.relative_to(classes))


def _describe(
    java: Path, jar: Path, options: tuple[str, ...], frugal: bool
) -> tuple[str, str, int, str, int]:
    for option in options:
        if not option.startswith("-"):
            raise InputError(
                f"--jvm-option {option!r} is not a JVM flag. Give one flag each time, with its "
                "dash, as in --jvm-option=-Xmx512m."
            )
    finished = run_tool([*_command(java, jar, launch_flags(options, frugal=frugal)), "describe"])
    try:
        facts = read_message(io.BytesIO(finished.stdout))
    except EOFError:
        if not options:
            raise InputError(
                f"{java} could not run the JVM driver ({complaint(finished)}). {INSTALL}"
            ) from None
        _describe(java, jar, (), frugal)  # The options are to blame only if it runs without them.
        raise InputError(
            f"{java} does not start with --jvm-option {' '.join(options)} "
            f"({complaint(finished)}). Correct the option, or leave it out."
        ) from None
    feature, heap_bytes = int(facts["feature"][0]), int(facts["heap_bytes"][0])
    return facts["name"], facts["version"], feature, facts["collectors"], heap_bytes


def _archive(java: Path, jar: Path, archive: Path) -> None:
    """Archives the classes that a small run loads. Leaves an empty file if this JVM cannot."""
    loaded = archive.with_name("loaded.txt")
    command = _command(java, jar, launch_flags((f"-XX:DumpLoadedClassList={loaded}",)))
    setup = without_units(Setup.of(parse_pool("1/2/1")))
    launch = Launch(command, without_inherited_options())
    play_in_driver(launch, setup.specs, build_schedule(probe_script(4), setup), Caps(), Watch())
    dump = [f"-XX:SharedClassListFile={loaded}", f"-XX:SharedArchiveFile={archive}"]
    if run_tool([java, "-Xshare:dump", "-XX:-UsePerfData", *dump, "-cp", jar]).returncode:
        archive.unlink(missing_ok=True)
    if not archive.exists():
        archive.touch()
