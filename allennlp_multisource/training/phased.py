"""The trainer: a list of phases, run on one model, giving one archive."""

import copy
import hashlib
import json
import logging
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader, Instance
from allennlp.models import Model
from allennlp.nn.parallel import DdpAccelerator, TorchDdpAccelerator
from allennlp.training import Checkpointer, Trainer
from overrides import overrides

from allennlp_multisource.compat.weights import save_weights
from allennlp_multisource.corpus.selection import in_split, without_overlap
from allennlp_multisource.data.example import SOURCE_NAMESPACE, names_in
from allennlp_multisource.data.fields import example_of, split_by_labels
from allennlp_multisource.data.readers import check_dev_reader
from allennlp_multisource.data.sampled_loader import as_our_loader
from allennlp_multisource.datasets.locate import sample_notice
from allennlp_multisource.errors import InputError
from allennlp_multisource.models.base import PluginModel
from allennlp_multisource.training import processes
from allennlp_multisource.training.context import Context
from allennlp_multisource.training.fingerprint import check_same_data, fingerprint_of
from allennlp_multisource.training.phases import Phase
from allennlp_multisource.training.screening import HARMS, DomainScreening
from allennlp_multisource.training.supervision import Supervision

logger = logging.getLogger(__name__)


@Trainer.register("phased")
class PhasedTrainer(Trainer):
    """Runs phases in order.

    Each phase has its own labels, trainable weights and early stopping, which is what a method such as ConNet
    needs. It gives the last phase's metrics, and each one's under `phases`. `--recover` resumes inside any of
    them.

    # Parameters

    phases : the steps of training
    validation_fraction : the part of the training data to hold out without a dev set
    num_epochs : caps every phase
    shared_phases : a folder where runs with the same first phases share their results
    drop_seen_dev : leave out the dev records whose text is also labelled training data
    screening : before the phases, leave out the source domains that would harm a tagger for the target
    grad_clipping, checkpointer : for each phase that has none of its own
    """

    def __init__(
        self,
        model: Model,
        serialization_dir: str,
        data_loader: DataLoader,
        phases: list[Phase],
        validation_data_loader: Optional[DataLoader] = None,
        validation_fraction: float = 0.1,
        num_epochs: Optional[int] = None,
        shared_phases: Optional[str] = None,
        cuda_device: Optional[int] = None,
        use_amp: bool = False,
        distributed: bool = False,
        local_rank: int = 0,
        world_size: int = 1,
        ddp_accelerator: Optional[DdpAccelerator] = None,
        drop_seen_dev: bool = False,
        grad_clipping: Optional[float] = None,
        checkpointer: Optional[Lazy[Checkpointer]] = None,
        screening: Optional[DomainScreening] = None,
    ) -> None:
        super().__init__(serialization_dir, cuda_device, distributed, local_rank, world_size)
        if not isinstance(model, PluginModel):
            raise ConfigurationError("The 'phased' trainer trains this plugin's models only.")
        loader = dev_loader = as_our_loader(data_loader, model.vocab)
        self.dev: list[Instance] = []
        if validation_data_loader is not None:
            dev_loader = as_our_loader(validation_data_loader, model.vocab)
            self.dev = dev_loader.instances
            check_dev_reader(dev_loader.reader)
        dev_loader.set_target_device(self.cuda_device)
        if len({phase.name for phase in phases}) < max(len(phases), 1):
            raise ConfigurationError("Give the trainer at least one phase, and each phase a name of its own.")
        self.model = model.to(self.cuda_device)
        self.phases = phases
        self.screening = screening
        self.validation_fraction = validation_fraction
        self.shared_phases = shared_phases
        self.folder = Path(self._serialization_dir)
        if distributed and ddp_accelerator is None:
            # A batch reaches only some of the sources' and domains' weights.
            ddp_accelerator = TorchDdpAccelerator(find_unused_parameters=True, cuda_device=self.cuda_device)
        arguments = {
            "cuda_device": -1 if self.cuda_device.type == "cpu" else self.cuda_device.index,
            "use_amp": use_amp,
            "distributed": distributed,
            "local_rank": processes.rank(),
            "world_size": world_size,
            "ddp_accelerator": ddp_accelerator,
            "grad_clipping": grad_clipping,
            "checkpointer": checkpointer,
        }
        labelled, unlabelled = split_by_labels(loader.instances)
        dev = [instance for instance in self.dev if example_of(instance).has_training_labels]
        self.whole = Context(
            model,
            loader,
            dev_loader,
            labelled,
            unlabelled,
            _unseen(dev, labelled) if drop_seen_dev else dev,
            [torch.initial_seed()],
            self.folder,
            num_epochs,
            arguments,
        )
        """The context with all the data, of which each phase gets its part."""
        self.held_out = self._hold_out()
        self.history = hashlib.sha256()
        """Of all that the weights so far depend on. It names the files of `shared_phases`."""

    @overrides(check_signature=False)
    def train(self) -> dict[str, Any]:
        """Run the phases that are not done yet, save the weights as `best.th`, and return the metrics.

        Before the first phase the model looks at the training data, and `screening` takes out the domains
        that would harm it. A resumed run is refused if its data has changed.
        """
        whole, reader = self.whole, self.whole.loader.reader
        check_same_data(self.folder, whole.loader.instances, self.dev)
        domains = {example_of(each).record.domain for each in whole.loader.instances}
        if reader.held_out_domain not in {None, *domains}:
            logger.warning(
                "The training data has no text of the held-out domain '%s'", reader.held_out_domain
            )
        for phase in self.phases:
            if not phase.within(whole.labelled):
                raise InputError(
                    f"{phase.name}: no labelled training data is from the domains {phase.domains}."
                )
        self.model.prepare(whole.labelled + whole.unlabelled)
        whole.initial_weights = copy.deepcopy(self.model.state_dict())
        metrics: dict[str, Any] = {"phases": {}}
        if self.screening is not None:
            metrics["sources"] = self.screening.judge(whole)
            harmful = {name for name, found in metrics["sources"].items() if found["verdict"] == HARMS}
            for part in (whole.labelled, self.held_out):
                part[:] = [each for each in part if example_of(each).record.domain not in harmful]
        for number, phase in enumerate(self.phases, 1):
            result = self._run(phase, number)
            metrics["phases"][phase.name] = result
            if "best_validation_score" in result:  # that figure and its description go together
                metrics.pop("validation_against", None)
            metrics |= result
        if self._primary:  # of each node: AllenNLP writes an archive on every one
            weights = {name: value.cpu() for name, value in self.model.state_dict().items()}
            save_weights(weights, self.folder / "best.th")
        sampled = reader.sampled_corpora | whole.validation_loader.reader.sampled_corpora
        if sampled:
            logger.warning(sample_notice(sampled))
        return metrics | {"sample_data": bool(sampled) or self.model.learned_from_samples}

    def _run(self, phase: Phase, number: int) -> dict[str, Any]:
        """Run one phase and save its result, or load that if an earlier run has saved it.

        The phase sees only the records of its own domains, and is scored on held-out training records if none
        of the dev set is from them. Returns its metrics, and leaves its weights in the model.
        """
        folder = self.folder / f"phase_{number}"
        context = replace(
            self.whole,
            labelled=phase.within(self.whole.labelled),
            validation=phase.within(self.whole.validation),
            seed=[*self.whole.seed, number],
            checkpoint=folder / "checkpoint.th",
        )
        if not context.validation and self.validation_fraction:
            held_out = phase.within(self.held_out)
            if len(held_out) < processes.count():
                logger.warning("%s: too little data to hold any out, so the last epoch is kept", phase.name)
            else:
                logger.info("%s: no dev set, so %d training records are held out", phase.name, len(held_out))
                context.validation, context.validation_is_held_out = held_out, True
        result_file = self._shared_result(number, context) if self.shared_phases else folder / "result.th"
        result = processes.load(result_file)
        if result is not None:
            logger.info("%s is already done", phase.name)
            self.model.load_state_dict(result["model"])
            return result["metrics"]
        logger.info("Phase %d of %d: %s", number, len(self.phases), phase.name)
        metrics = phase.run(context)
        processes.save({"model": self.model.state_dict(), "metrics": metrics}, result_file)
        if processes.rank() == 0:
            context.checkpoint.unlink(missing_ok=True)
        return metrics

    def _shared_result(self, number: int, context: Context) -> Path:
        """Return the shared file for a phase's result, named after the settings and data that it depends on.

        These are the records that the phase sees, and not their paths. So a phase on the sources alone is
        shared by runs for different targets.
        """
        config = json.loads((self.folder / "config.json").read_text("utf-8"))
        trainer, vocab = config["trainer"], self.model.vocab
        trainer |= {"phases": trainer["phases"][:number], "screening": None}
        config["model"]["domain"] = None
        settings = {key: value for key, value in config.items() if not key.endswith("_data_path")}
        data = context.labelled + context.validation
        if type(getattr(self.phases[number - 1], "supervision", None)) is not Supervision:
            data += context.unlabelled
        parts = [
            settings,
            {name: names_in(vocab, name) for name in vocab.get_namespaces() - {SOURCE_NAMESPACE}},
            [weight.shape for weight in self.model.parameters()],
            [len(context.labelled), fingerprint_of(data)],
        ]
        self.history.update(json.dumps(parts, sort_keys=True).encode())
        return Path(self.shared_phases or "") / f"{self.history.hexdigest()[:24]}.th"

    def _hold_out(self) -> list[Instance]:
        """Take records out of the labelled data, and return them, for the phases that have no dev set.

        This is done before anything learns from the data, the consensus included.
        """
        whole = self.whole
        lacking = [phase for phase in self.phases if not phase.within(whole.validation)]
        wanted = {id(each) for phase in lacking for each in phase.within(whole.labelled)}
        pool = [each for each in whole.labelled if id(each) in wanted]
        # A few experts' labels are worth more in training than in choosing an epoch.
        untrusted = [each for each in pool if not example_of(each).is_trusted]
        if 2 * len(untrusted) > len(pool):
            pool = untrusted
        chosen = in_split([example_of(each).record for each in pool], 0, self.validation_fraction)
        if not processes.count() <= sum(chosen) < len(chosen):
            return []
        held_out = {id(each): each for each in compress(pool, chosen)}
        whole.labelled = [each for each in whole.labelled if id(each) not in held_out]
        return list(held_out.values())


def _unseen(dev: list[Instance], training: list[Instance]) -> list[Instance]:
    """Return the dev instances whose text is not training text, and warn of the others."""
    records, others = ([example_of(each).record for each in part] for part in (dev, training))
    kept = set(map(id, without_overlap(records, others)))
    if seen := len(dev) - len(kept):
        logger.warning("warning: dev records left out, since they are also training data: %s", f"{seen:,}")
    return [instance for instance, record in zip(dev, records, strict=True) if id(record) in kept]
