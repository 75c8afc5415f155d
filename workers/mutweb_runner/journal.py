"""A trial's account of itself, written as it goes, so that it survives the trial being killed."""

from __future__ import annotations

import json
import os

from mutweb_contract.messages import Step, Survey, encode
from mutweb_runner.channel import Channel

_BEGIN, _STEP, _RAN, _SURVEY, _FINISH = b"b", b"s", b"r", b"v", b"f"
_getpid = os.getpid


class JournalWriter:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._pid = _getpid()
        self._unsent = b""

    def begin(self, step_id: str) -> None:
        self._write(_BEGIN + encode(step_id))

    def end(self, step: Step) -> None:
        """Goes out with whatever comes next."""
        if step.outcome == "passed" and not (step.reads or step.trace or step.whole_suite or step.effects):
            # Most steps are this plain, and encoding them in full takes as long as a small test.
            self._unsent += b'%s{"id":%s,"seconds":%f}\n' % (_STEP, encode(step.id)[:-1], step.seconds)
        else:
            self._unsent += _STEP + encode(step)

    def ran(self, filename: str, line: int) -> None:
        """Any thread or forked child may call this."""
        self._channel.send_bytes(_RAN + encode((filename, line)))

    def survey(self, survey: Survey) -> None:
        self._write(_SURVEY + encode(survey))

    def finish(self) -> None:
        self._write(_FINISH + b"\n")

    def _write(self, line: bytes) -> None:
        if _getpid() != self._pid:
            # A test forked, and its child fell through into pytest.
            os._exit(0)
        self._channel.send_bytes(self._unsent + line)
        self._unsent = b""


class JournalReader:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._running = b"null"
        self.size = 0
        self.steps: list[bytes] = []
        self.footprint: list[bytes] = []
        self.survey = b"null"
        self.finished = False

    @property
    def running(self) -> str | None:
        step_id: str | None = json.loads(self._running)
        return step_id

    def catch_up(self) -> None:
        written = os.pread(self._descriptor, os.fstat(self._descriptor).st_size - self.size, self.size)
        whole_lines = written[: written.rfind(b"\n") + 1]
        self.size += len(whole_lines)
        for line in whole_lines.splitlines():
            kind, content = line[:1], line[1:]
            if kind == _BEGIN:
                self._running = content
            elif kind == _STEP:
                self.steps.append(content)
            elif kind == _RAN:
                self.footprint.append(content)
            elif kind == _SURVEY:
                self.survey = content
            elif kind == _FINISH:
                self.finished = True
