"""The folder that is kept for each release: a project, its batches, and what was seen of them.

It stands for what users have stored, so never make it again with a later version. The batches are
as the release left them, less their reports, and with the machine's folders renamed.
"""

import json
import os
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path


class Release:
    def __init__(self, commit):
        self.folder = Path(__file__).parent / commit

    def stored(self, name):
        return json.loads((self.folder / "expected" / f"{name}.json").read_bytes())

    def enter_project(self, *batches):
        """Copy the project, its agent and these batches into the working folder."""
        shutil.copytree(self.folder / "project", ".", dirs_exist_ok=True)
        shutil.copy(self.folder / "agent.py", ".")
        for batch in batches:
            shutil.copytree(self.folder / "batches" / batch, batch)
            manifest = Path(batch, "manifest.json")  # It is made to say that it was run here.
            text = manifest.read_text("utf-8").replace('"/project', f'"{Path.cwd().as_posix()}')
            manifest.write_text(text, "utf-8")
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ["HABIT"] = "careful"

    def clear(self):
        for folder in ("project", "batches", "expected"):
            shutil.rmtree(self.folder / folder, ignore_errors=True)
        (self.folder / "expected").mkdir()

    def save(self, name, value):
        text = json.dumps(value, indent=1) + "\n"
        (self.folder / "expected" / f"{name}.json").write_text(text, "utf-8")

    def keep(self, batch):
        kept = self.folder / "batches" / batch
        (kept / "logs").mkdir(parents=True)
        (kept / "manifest.json").write_bytes(scrubbed(Path(batch, "manifest.json").read_bytes()))
        for path in Path(batch).glob("journal.sqlite*"):
            shutil.copy(path, kept)
        for path in Path(batch, "logs").iterdir():
            with zipfile.ZipFile(path) as log:
                members = {name: log.read(name) for name in log.namelist()}
            if all(scrubbed(data) == data for data in members.values()):
                shutil.copy(path, kept / "logs")
                continue
            with zipfile.ZipFile(kept / "logs" / path.name, "w", zipfile.ZIP_DEFLATED) as log:
                for name, data in members.items():
                    log.writestr(name, scrubbed(data))


def scrubbed(data):
    for here, neutral in (
        (Path.cwd(), "/project"),
        (sys.prefix, "/venv"),
        (sys.base_prefix, "/py"),
    ):
        data = data.replace(os.fsencode(here), neutral.encode())
    return data


def run_until_stalled(options, out, habit, stop=None):
    """Run the command on the project's agent, and send the signal `stop` once that hangs."""
    Path("starts").unlink(missing_ok=True)
    flags = [word for k, v in options.items() for word in (f"--{k.replace('_', '-')}", str(v))]
    run = [sys.executable, "-m", "standoff", "run", *flags, "--max-connections", "1", "--out", out]
    with subprocess.Popen(run, env=os.environ | {"HABIT": habit}) as process:
        while stop and process.poll() is None and not Path("stalled").exists():
            time.sleep(0.1)
        if stop:
            time.sleep(0.5)
            process.send_signal(stop)
    Path("stalled").unlink(missing_ok=True)
