"""SwarmKit accepts everything that `gatewatch init` and `gatewatch new` write."""

import subprocess
import sys
from pathlib import Path

TEMPLATES = {
    "schema": ["status", "router", "planner", "validator", "findings"],
    "skill": ["conformance", "sourced", "cited-numbers", "lint", "tests", "security-scan"],
    "topology": ["single", "team"],
}


def test_swarmkit_validates_every_template(gatewatch, tmp_path):
    subprocess.run([gatewatch, "init", tmp_path], check=True)
    for kind, templates in TEMPLATES.items():
        for template in templates:
            command = [gatewatch, "new", kind, f"my-{template}", "--template", template]
            subprocess.run(command, cwd=tmp_path, check=True)
    # A schema file is only read once an agent names it.
    for schema in TEMPLATES["schema"]:
        (tmp_path / "topologies" / f"uses-{schema}.yaml").write_text(
            f"apiVersion: swarmkit/v1\nkind: Topology\nmetadata: {{name: uses-{schema}, version: 0.1.0}}\n"
            f"agents: {{root: {{id: root, role: root, output_schema: schemas/my-{schema}.json}}}}\n"
        )
    subprocess.run([Path(sys.executable).with_name("swarmkit"), "validate", tmp_path], check=True)
