"""A real Ollama on loopback, serving a model small enough for any machine."""

import contextlib
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub import snapshot_download

MODEL = "smollm2"
CALLER = "smollm2-caller"
WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", "target"))
HOME = Path(__file__).resolve().parent.parent / TARGET / "interop" / "ollama"
START_SECONDS = 60

# The model knows nothing of tools. This template has it copy one call until a result has come,
# so that Ollama parses real calls and is sent real results.
CALL = '<tool_call>{"name": "track", "arguments": {"input": "parcel"}}</tool_call>'
CALLER_TEMPLATE = (
    '{{ $done := false }}{{ range .Messages }}{{ if eq .Role "tool" }}{{ $done = true }}{{ end }}'
    "{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls }}"
    '{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}'
    "{{ end }}</tool_call>{{ end }}{{ end }}{{ if and .Tools (not $done) }}"
    + f"<|im_start|>user\nAgain.<|im_end|>\n<|im_start|>assistant\n{CALL}<|im_end|>\n"
    * 4
    + "<|im_start|>user\nAgain.<|im_end|>\n{{ else }}<|im_start|>user\nSay hello.<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)


def program() -> Path | None:
    """The `ollama` on PATH, else one that micromamba installs, else nothing."""
    if found := shutil.which("ollama"):
        return Path(found)
    installed = HOME / "program" / "bin" / "ollama"
    if not installed.exists() and shutil.which("micromamba"):
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(HOME / "program")]
        subprocess.run([*create, "--channel", "conda-forge", "ollama=0.24*=cpu*"], check=True)
    return installed if installed.exists() else None


@contextlib.contextmanager
def serving(ollama: Path) -> Iterator[str]:
    """Gives the URL of a server with MODEL and CALLER. Its files stay apart from the user's own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    HOME.mkdir(parents=True, exist_ok=True)
    env = os.environ | {
        "HOME": str(HOME),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_MODELS": str(HOME / "models"),
        "OLLAMA_NO_CLOUD": "1",
    }
    log_path = HOME / "server.log"
    with (
        log_path.open("w") as log,
        subprocess.Popen([ollama, "serve"], env=env, stdout=log, stderr=log) as server,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS
            while (models := subprocess.run([ollama, "list"], env=env, capture_output=True)).returncode:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"Ollama did not start: see {log_path}")
                time.sleep(0.1)
            if CALLER.encode() not in models.stdout:
                import_models(ollama, env)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def import_models(ollama: Path, env: dict[str, str]) -> None:
    folder = HOME / "weights"
    snapshot_download(WEIGHTS, local_dir=folder, allow_patterns=["*.json", "model.safetensors"])
    modelfile = HOME / "Modelfile"
    sources = {MODEL: f"FROM {folder}\n", CALLER: f'FROM {MODEL}\nTEMPLATE """{CALLER_TEMPLATE}"""\n'}
    for name, source in sources.items():
        modelfile.write_text(source)
        subprocess.run([ollama, "create", name, "--file", modelfile], env=env, check=True)
