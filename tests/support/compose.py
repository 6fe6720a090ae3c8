"""Runs the services of a compose file as local processes: their own commands, variables and health checks.

Only names, ports and folders are changed, to loopback, free ports and a temporary folder.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path

from tests.support.process import Process, clean_environment
from tests.support.programs import ROOT, find_program
from tests.support.servers import Postgres, free_port
from tests.support.waiting import wait_for

PORTS = (5432, 6379, 8333, 9333, 8080, 8888, 8000, 5555)


def copy_files(folder):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    for name in ("deploy", "catalog"):
        shutil.copytree(ROOT / name, folder / name)


def make_env(folder):
    subprocess.run([sys.executable, ROOT / "scripts/make_env.py"], cwd=folder, check=True, capture_output=True)
    return dict(line.split("=", 1) for line in (folder / ".env").read_text().splitlines())


def config(folder, *flags):
    command = [find_program("docker-compose"), *flags, "config", "--format=json"]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)


def services_of(folder, *flags):
    result = config(folder, *flags)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


class LocalCompose(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.services, self.processes = folder, services_of(folder), {}
        self.ports = {port: free_port() for port in PORTS}
        programs = [find_program(name) for name in ("redis-server", "initdb", "weed")]
        self._path = os.pathsep.join([*(str(Path(each).parent) for each in (sys.executable, *programs)), os.defpath])

    def up(self):
        needs = {name: service.get("depends_on", {}) for name, service in self.services.items()}
        for name in TopologicalSorter(needs).static_order():
            for other, need in needs[name].items():
                if need["condition"] == "service_healthy":
                    self.wait_until_healthy(other)
                else:
                    assert self.processes[other].popen.wait(60) == 0, self.logs()
            self._start(name)

    def wait_until_healthy(self, name):
        kind, *words = (self._local(name, word) for word in self.services[name]["healthcheck"]["test"])
        command = ["sh", "-c", *words] if kind == "CMD-SHELL" else words

        def passes():
            assert self.processes[name].alive, self.logs()
            return not subprocess.run(command, env=self._environment(name), capture_output=True).returncode

        wait_for(passes, f"{name} to be healthy")

    def url(self, name):
        return f"http://127.0.0.1:{self.ports[self.services[name]['ports'][0]['target']]}"

    def logs(self):
        return "\n".join(f"--- {name}\n{process.log.read_text()}" for name, process in self.processes.items())

    def _start(self, name):
        (self.folder / name).mkdir()
        command, environment = (
            [self._local(name, word) for word in self.services[name]["command"]],
            self._environment(name),
        )
        # What the images' entry points do, and loopback in place of a container's own network.
        if name == "postgres":
            owner = environment["POSTGRES_USER"], environment["POSTGRES_PASSWORD"]
            self.processes[name] = self.enter_context(Postgres(self.ports[5432], *owner, flags=command[1:]))
            return
        command = {"seaweedfs": ["weed", *command], "redis": [*command, "--bind", "127.0.0.1"]}.get(name, command)
        self.processes[name] = Process(command, self.folder / f"{name}.log", env=environment, cwd=self.folder / name)
        self.callback(self.processes[name].start().kill)

    def _environment(self, name):
        of_image = dict(re.findall(r"^ENV (\w+)=(/\S+)$", (ROOT / "Dockerfile").read_text(), re.MULTILINE))
        variables = of_image | self.services[name].get("environment", {})
        return (
            clean_environment() | {"PATH": self._path} | {key: self._local(name, variables[key]) for key in variables}
        )

    def _local(self, name, text):
        text = re.sub(r"\b(postgres|redis|seaweedfs)(?=:\d)|0\.0\.0\.0", "127.0.0.1", text.replace("$$", "$"))
        text = re.sub(r"(^|(?<==))/(data|cache)\b", lambda match: f"{self.folder / name}", text)
        for volume in self.services[name].get("volumes", ()):
            text = re.sub(f"^{volume['target']}", volume["source"], text) if volume["type"] == "bind" else text
        ports = "|".join(map(str, PORTS))
        return re.sub(rf"(?:^|(?<=[:= ]))({ports})(?=$|[/ ])", lambda match: str(self.ports[int(match[1])]), text)
