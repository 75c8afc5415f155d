"""One runner that trains a declared model, as it is or as a mutant."""

import contextlib
import math

from mutweb_contract.model_messages import Retraining, Trained
from mutweb_engine.lab import Lab
from mutweb_engine.models import declared
from mutweb_engine.runner import Runner, RunnerLost
from mutweb_engine.settings import ModelSettings

_SILENCE_ALLOWED = 2


class Trainer:
    def __init__(self, lab: Lab, model: ModelSettings) -> None:
        self._lab, self._model = lab, model
        self._runner: Runner | None = None

    def train(self, request: Retraining, file: tuple[str, bytes] | None = None) -> Trained:
        """Raises `Unanswered`, after which the next call starts a new process if it must."""
        if self._lab.out_of_time():
            raise declared.OutOfTime
        try:
            if not self._runner:
                self._runner = self._lab.start_runner("retraining.forking")
                self._runner.send(declared.plan_of(self._lab, self._model, self._model.trainings))
            runner = self._runner
            with runner.workspace.replaced(*file) if file else contextlib.nullcontext():
                runner.send(request)
                silence = self._lab.project.settings.test_timeout + _SILENCE_ALLOWED * request.seconds
                trained = declared.answer_of(self._lab, runner, silence).trained
        except RunnerLost as error:
            self.close()
            raise declared.Lost(f"The training process was lost: {error}.") from error
        except declared.OutOfTime:
            self.close()
            raise
        finally:
            if self._runner:
                # A checkpoint left behind could be taken up by the next training.
                self._runner.workspace.restore()
        if not trained or not all(
            0 <= each < math.inf for each in (trained.quality, trained.training_quality, trained.seconds)
        ):
            raise declared.Lost("The training process sent figures that do not add up.")
        return trained

    def close(self) -> None:
        if self._runner:
            self._runner.close(patiently=False)
        self._runner = None
