"""One run of fairseq-train into a model folder, resumed if need be and never repeated."""

from collections.abc import Sequence
from pathlib import Path

from fairseq_para.decoding.limits import DECODING_BATCH
from fairseq_para.errors import InputError
from fairseq_para.files.writing import whole_or_not_at_all
from fairseq_para.progress import note
from fairseq_para.training.commands import Command, as_arguments, given_values, plugin_flags
from fairseq_para.training.devices import device_flags, launcher, worker_flags
from fairseq_para.training.model_folder import ModelFolder
from fairseq_para.training.progress import training_progress
from fairseq_para.training.schedule import Flags
from fairseq_para_shim import mend_checkpoint_loading


def train_command(
    task: str, data_bin: Path, folder: ModelFolder, settings: Sequence[str], log_interval: int = 20
) -> Command:
    flags = {
        "--save-dir": folder.path,
        "--log-format": "json",
        "--log-interval": log_interval,
        **(worker_flags(settings) if launcher() else {"--distributed-world-size": 1}),
    }
    arguments = as_arguments(plugin_flags(task) | device_flags(settings) | flags)
    return Command("train", [str(data_bin), *arguments, *settings], launcher())


def generate_command(
    task: str, folder: ModelFolder, settings: Sequence[str], split: str, more: Flags
) -> Command:
    flags = {
        "--path": folder.best_checkpoint,
        "--gen-subset": split,
        "--batch-size": DECODING_BATCH,
        "--num-workers": 0,
    }
    arguments = as_arguments(plugin_flags(task) | device_flags(settings) | flags | more)
    return Command("generate", [str(folder.data_bin), *arguments])


def train_once(command: Command, folder: ModelFolder) -> None:
    if folder.read_record().get("trained") and folder.best_checkpoint.exists():
        note(f"training is already finished in {folder.path}")
        return
    if folder.read_record().get("trained") and folder.last_checkpoint.exists():
        raise InputError(
            f"{folder.best_checkpoint} is gone; restore it, "
            f"or remove {folder.last_checkpoint.name} too to train again"
        )
    folder.logs.mkdir(parents=True, exist_ok=True)
    folder.mend_last_checkpoint()
    if folder.last_checkpoint.exists():
        note(f"resuming from {folder.last_checkpoint}")
    with training_progress(int(given_values(command.arguments)["--max-update"])) as show:
        command.run(folder.logs / "train.log", show)
    if not folder.best_checkpoint.exists():
        raise InputError("training ended before any validation; check the flags after --")
    folder.update_record(trained=True)


def keep_weights_only(folder: ModelFolder) -> None:
    """Drops what only a resumed run needs: with a pretrained generator, four fifths of the size."""
    if not folder.last_checkpoint.exists():
        return
    import torch  # Takes seconds.

    mend_checkpoint_loading()
    state = torch.load(folder.best_checkpoint, "cpu", weights_only=True)
    state.pop("last_optimizer_state", None)
    state["task_state"]["tuning"].pop("anchor", None)
    with whole_or_not_at_all(folder.best_checkpoint) as partial:
        torch.save(state, partial)
    folder.last_checkpoint.unlink()
