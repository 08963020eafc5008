"""Seeded Spring projects: files, documents, profiles, groups, imports, placeholders, variables."""

import json
import random
import re
from pathlib import PurePosixPath

import yaml

RESOURCES = "src/main/resources/"
POOL, HIKARI = "spring.task.execution.pool", "spring.datasource.hikari"
PROFILES = ["prod", "eu", "big", "load-test"]
# Ranges that do not overlap, so that any mix of documents gives a pool that starts.
RANGES = {
    f"{POOL}.core-size": (1, 99),
    f"{POOL}.max-size": (100, 999),
    f"{POOL}.queue-capacity": (0, 9999),
    f"{HIKARI}.maximum-pool-size": (1, 999),
    f"{HIKARI}.connection-timeout": (250, 99999),
}
CONDITIONS = ["{0}", "{0}", "!{0}", "{0} | {1}", "{0} & !{1}", "{0},{1}", "!({0} & {1})", "default"]
IMPORTS = {  # A location, and a file that it may find.
    "pools.yml": f"{RESOURCES}pools.yml",
    "classpath:pools.yml": f"{RESOURCES}pools.yml",
    "classpath:/extra/more.properties": f"{RESOURCES}extra/more.properties",
    "more.properties": f"{RESOURCES}extra/more.properties",
    "../pools.yml": f"{RESOURCES}pools.yml",
    "classpath:extra/": f"{RESOURCES}extra/application.yaml",
    "file:./local.properties": "local.properties",
    "file:.env[.properties]": ".env",
    "file:./parts/*/": "parts/b/application.properties",
    "file:parts/a/application.yml;classpath:pools.yml": "parts/a/application.yml",
    "classpath:${app.file:pools}.yml": f"{RESOURCES}pools.yml",
}
OTHER_MAINS = [
    f"{RESOURCES}application.properties",
    f"{RESOURCES}application.yaml",
    f"{RESOURCES}config/application.yml",
    "application.yml",
    "config/application.properties",
    "config/a/application.yml",
]


class Tree:
    """`files` by path, of which the user names `main`, and environment `variables`."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.main = RESOURCES + self.pick("application.yml", "application.properties")
        self.files: dict[str, str] = {}
        for path in [self.main, *(each for each in OTHER_MAINS if self.chance(0.12))]:
            self._add_with_variants(path)
        self.variables = self._variables()

    def chance(self, share):
        return self.random.random() < share

    def pick(self, *choices):
        return self.random.choice(choices)

    def profiles(self):
        return self.random.sample(PROFILES, self.pick(1, 1, 2, 3))

    def _add_with_variants(self, path):
        self._add(path, is_for_profile=False)
        file = PurePosixPath(path)
        for profile in [*PROFILES, "default"]:
            if self.chance(0.3):
                self._add(str(file.with_stem(f"{file.stem}-{profile}")), is_for_profile=True)

    def _add(self, path, is_for_profile):
        if path not in self.files:
            self.files[path] = ""
            count = self.pick(1, 1, 1, 2, 3)
            documents = [self._document(is_for_profile, at > 0) for at in range(count)]
            is_yaml = path.endswith((".yml", ".yaml"))
            self.files[path] = self._yaml(documents) if is_yaml else self._properties(documents)

    def _document(self, is_for_profile, is_later):
        keys = {}
        if has_condition := self.chance(0.8 if is_later else 0.05):
            condition = self.pick(*CONDITIONS).format(*self.random.sample(PROFILES, 2))
            keys["spring.config.activate.on-profile"] = self._maybe_list(condition.split(","))
        if self.chance(0.03):
            has_condition = keys["spring.config.activate.on-cloud-platform"] = "kubernetes"
        # Boot forbids these beside a condition, so there they are rare.
        rarity = 0.01 if has_condition or is_for_profile else 1
        for name, share in {"active": 0.4, "include": 0.15, "default": 0.1}.items():
            if self.chance(share * rarity):
                keys[f"spring.profiles.{name}"] = self._maybe_list(self.profiles())
        if self.chance(0.2 * rarity):
            keys[f"spring.profiles.group.{self.pick(*PROFILES)}"] = self._maybe_list(
                self.profiles()
            )
        if self.chance(0.02 * rarity):
            keys[self.pick("app.file", "app.stage")] = self.pick("pools", "prod")
        if self.chance(0.25):
            keys["spring.config.import"] = self._maybe_list(self._imports())
        if self.chance(0.15):
            keys[self.pick("app.base-size", "app.baseSize")] = self.random.randint(1, 9)
        return keys | {self._spell(key): value for key, value in self._settings(0.35).items()}

    def _imports(self):
        locations = []
        for location in self.random.sample(sorted(IMPORTS), self.pick(1, 1, 2, 3)):
            if exists := self.chance(0.85) and len(self.files) < 25:
                self._add_with_variants(IMPORTS[location])
            is_fixed = ":" in location and ";" not in location
            is_optional = self.chance(0.5 if exists and is_fixed else 0.98)
            locations.append("optional:" * is_optional + location)
        return locations

    def _maybe_list(self, items):
        if self.chance(0.1) and items[0] in PROFILES:
            items = [f"${{{self.pick('STAGE', 'app.stage')}:{items[0]}}}", *items[1:]]
        return items if self.chance(0.3) else self.pick(",", ", ").join(items)

    def _settings(self, share):
        values = {key: self.random.randint(*bounds) for key, bounds in RANGES.items()}
        seconds = self.random.randint(1, 500)
        values[f"{POOL}.keep-alive"] = self.pick(
            f"{seconds}s", f"{seconds}M", f"PT{seconds}S", seconds * 1001, "", "${KEEP:}"
        )
        values[f"{POOL}.allow-core-thread-timeout"] = self.pick(True, False, "off", "YES")
        return {key: self._vary(key, each) for key, each in values.items() if self.chance(share)}

    def _vary(self, key, value):
        if self.chance(0.005):
            return self.pick("", "ten", "1.5s", "-1", "0", "${MISSING}", f"${{{key}}}", f"{value} ")
        if key not in RANGES or not self.chance(0.25):
            return value
        name = self.pick("app.base-size", "app.baseSize", "APP_BASESIZE", "DIGIT")
        most, digit = str(value)[:-1], self.random.randint(1, 9)
        return self.pick(
            f"{most}${{{name}:{digit}}}",
            f"{most}${{MISSING:${{{name}:{digit}}}}}",
            f"${{MISSING:{value}}}",
            hex(value),
        )

    def _spell(self, key):
        camel = re.sub("-(.)", lambda match: match[1].upper(), key)
        return self.pick(key, key, camel, key.replace("-", "_"))

    def _variables(self):
        variables = {}
        for key, value in self._settings(0.08).items():
            name = key.replace(".", "_").replace("-", self.pick("", "_"))
            variables[self.pick(name.upper(), name.upper(), name)] = str(value)
        choices = {
            "SPRING_PROFILES_ACTIVE": ",".join(self.profiles()),
            "SPRING_PROFILES_INCLUDE": self.pick(*PROFILES),
            "SPRING_PROFILES_GROUP_PROD": self.pick(*PROFILES),
            "SPRING_MAIN_CLOUDPLATFORM": "kubernetes",
            "STAGE": self.pick(*PROFILES),
            self.pick("DIGIT", "APP_BASESIZE", "APP_BASE_SIZE"): str(self.random.randint(1, 9)),
        }
        variables |= {name: text for name, text in choices.items() if self.chance(0.15)}
        if self.chance(0.08):
            name = self.pick("SPRING_CONFIG_IMPORT", "SPRING_CONFIG_ADDITIONALLOCATION")
            variables[name] = ",".join(self._imports())
        if self.chance(0.2):
            keys = {self._spell(key): value for key, value in self._settings(0.3).items()}
            keys |= {"spring.profiles.active": self.profiles()} if self.chance(0.3) else {}
            variables["SPRING_APPLICATION_JSON"] = json.dumps(self._nested(keys))
        return variables

    def _nested(self, keys):
        depth, tree = self.pick(0, 1, 2, 9), {}
        for key, value in keys.items():
            *parents, last = key.split(".", depth)
            branch = tree
            for name in parents:
                branch = branch.setdefault(name, {})
            branch[last] = value
        return tree

    def _yaml(self, documents):
        return yaml.safe_dump_all(map(self._nested, documents), sort_keys=False)

    def _properties(self, documents):
        lines = []
        for at, keys in enumerate(documents):
            if at:
                lines += self._filler(0.15)
                lines += [self.pick("#---", "#---", "#---", "!---", "#--- ", " #---", "#----")]
                lines += self._filler(0.15)
            for key, value in keys.items():
                if isinstance(value, list) and self.chance(0.3):
                    lines += [f"{key}[]={','.join(value)}"]
                elif isinstance(value, list):
                    lines += [f"{key}[{index}]={item}" for index, item in enumerate(value)]
                else:
                    equals = self.pick("=", "=", " = ", ": ", " ", "=\\\n  ")
                    lines += [f"{key}{equals if value != '' else '='}{value}"]
                lines += self._filler(0.05)
        return self.pick("\n", "\n", "\r\n").join([*lines, ""])

    def _filler(self, share):
        count = self.pick(1, 2) if self.chance(share) else 0
        return [self.pick("", "# note", "! note", "#", "  # note") for _ in range(count)]
