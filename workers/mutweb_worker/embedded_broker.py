"""The broker used without Redis: kombu's folder of messages, made safe for a reader in another process."""

import tempfile
import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        Path(self.data_folder_out).mkdir(exist_ok=True)

    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:
        # kombu writes in place, so its reader can take a message that is still empty.
        folder = Path(self.data_folder_out)
        with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
            draft.write(dumps(payload))
        Path(draft.name).replace(folder / f"{time.time_ns()}_{uuid.uuid4()}.{queue}.msg")


class Transport(filesystem.Transport):  # type: ignore[misc]
    Channel = Channel
