"""The programs of one source tree, a release's or today's, run as a user runs them."""

import contextlib
import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path

from tests.examples import project
from tests.processes import end_program, free_ports, start_program, wait_for

HERE = Path(__file__).parent


class Version:
    """`notes` is the folder in which witness/sitecustomize.py records what really ran."""

    def __init__(self, tree, notes):
        self.tree, self.scripts, self._notes = tree, project(tree)["scripts"], notes
        self._environment = os.environ | {
            "PYTHONPATH": f"{tree}{os.pathsep}{HERE / 'witness'}",
            "PYTHONDONTWRITEBYTECODE": "",
            "OPENBLAS_NUM_THREADS": "1",
            "WITNESS_FOLDER": str(notes),
        }

    def start(self, program, *arguments, **options):
        """`program` is one that the tree installs, or a file in programs/."""
        if program in self.scripts:
            module, function = self.scripts[program].split(":")
            code = ["-c", f"import sys, {module}; sys.exit({module}.{function}())"]
        else:
            code = [HERE / "programs" / program]
        line = [sys.executable, "-P", *code, *arguments]
        return start_program(line, env=self._environment, **options)

    def run(self, *line, status=0, cwd=None):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with self.start(*line, cwd=cwd, **pipes) as process:
            try:
                output, log = process.communicate(timeout=280)
            finally:
                process.kill()
        assert process.returncode == status and "Traceback" not in log, f"{line}\n{log}"
        self.check_own_code_ran()
        return subprocess.CompletedProcess(line, status, output, log)

    def json(self, *line, **options):
        return json.loads(self.run(*line, **options).stdout)

    def noted(self, subject):
        lines = (self._notes / f"{subject}.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def check_own_code_ran(self):
        assert {Path(each["origin"]).parents[1] for each in self.noted("imports")} == {self.tree}

    @contextlib.contextmanager
    def station(self, folder, settings="", *options):
        """It serves `folder`/data. BROKER in `settings` stands for its own broker's address."""
        station = Station(self, folder)
        (file := folder / "station.toml").touch(0o600)
        file.write_text(settings.replace("BROKER", station.broker))
        own_broker = () if "[broker]" in settings else ("--mqtt-port", station.mqtt_port)
        where = ("--config", file, "--data", station.data, "--http-port", station.http_port)
        line = ("sparsefield", "serve", *where, *own_broker, "--workers", 1, *options)
        with station.log.open("ab") as log:
            process = self.start(*line, stdout=log, stderr=log)

        def is_healthy():
            assert process.poll() is None, station.log.read_text()
            with contextlib.suppress(OSError):
                return station.request("/healthz")

        try:
            wait_for(is_healthy, "the station to start")
            yield station
        finally:
            end_program(process)
        assert "Traceback" not in station.log.read_text(), station.log.read_text()
        self.check_own_code_ran()


class Station:
    def __init__(self, version, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.version, self.data, self.log = version, folder / "data", folder / "station.log"
        self.http_port, self.mqtt_port = free_ports(2)
        self.broker = f"mqtt://127.0.0.1:{self.mqtt_port}"

    def request(self, path, body=None, method=None):
        url, headers = (
            f"http://127.0.0.1:{self.http_port}{path}",
            {"Content-Type": "application/json"},
        )
        data = body and json.dumps(body).encode()
        request = urllib.request.Request(url, data, headers, method=method)
        with urllib.request.urlopen(request, timeout=60) as response:
            return response.read()

    def json(self, path):
        return json.loads(self.request(path))

    def run(self, *arguments):
        return self.version.run("sparsefield", *arguments, "--data", self.data)

    def solved(self, **counts):
        """Wait until each node has just so many frames, and nothing is left to solve."""

        def nodes_once_done():
            nodes = {node["name"]: node for node in self.json("/api/nodes")}
            have_come = all(nodes.get(name, {}).get("frames", 0) >= counts[name] for name in counts)
            return have_come and not any(node["queued"] for node in nodes.values()) and nodes

        nodes = wait_for(nodes_once_done, f"{counts} to be solved")
        assert {name: nodes[name]["frames"] for name in counts} == counts
        assert not any(node["failed"] for node in nodes.values()), nodes
