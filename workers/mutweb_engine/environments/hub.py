"""Weights from the Hugging Face hub, fetched by its own client. No project's code runs meanwhile."""

from collections.abc import Sequence
from pathlib import Path

from mutweb_engine.environments.builder import UV, UV_CACHE, Builder, runner_script
from mutweb_engine.environments.cache import Cache, key_of
from mutweb_engine.sandbox import files
from mutweb_engine.sandbox.policy import BASE_PYTHON

_SCRIPT = runner_script("hub.py")
_ADVICE = (
    "Check the names in `hub_models`. A private model needs HF_TOKEN on the worker, and a trusted project."
)


def hub_cache(builder: Builder, cache: Cache, models: Sequence[str], token: str) -> Path:
    def make(content: Path) -> None:
        variables = {"HF_HUB_CACHE": str(content), "UV_COMPILE_BYTECODE": "0"} | (
            {"HF_TOKEN": token} if token else {}
        )
        run = [
            UV,
            "run",
            "--no-project",
            "--no-config",
            "--python",
            BASE_PYTHON,
            "--with=huggingface-hub",
            "python",
            "-I",
        ]
        fetching = builder.reading(_SCRIPT).setting(variables)
        fetching.run("Fetching the hub's models", [*run, _SCRIPT, *models], content, advice=_ADVICE)
        files.discard(content / UV_CACHE)

    return cache.made(key_of("hub", sorted(models), bool(token), builder.origins), make)
