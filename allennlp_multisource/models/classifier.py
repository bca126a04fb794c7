"""ConNet's classifier: one hidden layer over a bag of features, under any source model."""

from typing import Optional

from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.nn import Activation, RegularizerApplicator

from allennlp_multisource.models.connet import MatrixSources
from allennlp_multisource.models.headed import Headed
from allennlp_multisource.modules.heads.chain import Chain
from allennlp_multisource.modules.sources.base import SourceModel


@Model.register("connet_classifier")
class ConNetClassifier(Headed):
    """A document classifier that learns from several sources.

    This is the classifier of Lan et al. (2020): `headed` with a hidden layer over a bag of features, under
    the head `chain`. By default the source matrices act on the hidden vector.

    # Parameters

    source_model : how the sources' labels enter the loss
    domain : the one domain that a `for_domain` phase fits the model to
    dropout : on the hidden layer
    input_dropout : drops whole features
    """

    default_predictor = "multisource_classifier"

    def __init__(
        self,
        vocab: Vocabulary,
        source_model: Optional[Lazy[SourceModel]] = None,
        hidden_dim: int = 100,
        activation: Optional[Activation] = None,
        weighting: str = "counts",
        dropout: float = 0.5,
        input_dropout: float = 0.0,
        regularizer: Optional[RegularizerApplicator] = None,
        domain: Optional[str] = None,
    ) -> None:
        source_model = source_model or Lazy(MatrixSources, apply_to=["hidden"])
        super().__init__(
            vocab,
            Lazy(Chain, source_model=source_model, domain=domain),
            dropout=dropout,
            input_dropout=input_dropout,
            regularizer=regularizer,
            hidden_dim=hidden_dim,
            activation=activation,
            weighting=weighting,
        )
