"""Fetches models into the Hugging Face cache. Run by its path, with each NAME or NAME@REVISION."""

from __future__ import annotations

import importlib
import sys

# A model's repository often holds the same weights for several frameworks.
_OTHER_FRAMEWORKS = ["*.h5", "*.msgpack", "*.ot", "*.tflite", "coreml/*", "openvino/*"]


def main() -> None:
    hub = importlib.import_module("huggingface_hub")
    for model in sys.argv[1:]:
        name, _, revision = model.partition("@")
        listed = [file.rfilename for file in hub.model_info(name, revision=revision or None).siblings]
        spare = []
        if any(file.endswith(".safetensors") for file in listed):
            spare = ["pytorch_model*", "*.onnx"]
        elif any(file.endswith(".bin") for file in listed):
            spare = ["*.onnx"]
        hub.snapshot_download(name, revision=revision or None, ignore_patterns=[*_OTHER_FRAMEWORKS, *spare])


if __name__ == "__main__":
    try:
        main()
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
