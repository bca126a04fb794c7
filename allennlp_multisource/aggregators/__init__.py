"""Consensus labels and source quality from several sources' labels, without a neural model."""

from allennlp_multisource.aggregators.base import Aggregator
from allennlp_multisource.aggregators.consensus import Consensus, Quality
from allennlp_multisource.aggregators.registry import AGGREGATORS, make_aggregator
from allennlp_multisource.aggregators.votes import Votes

__all__ = ["AGGREGATORS", "Aggregator", "Consensus", "Quality", "Votes", "make_aggregator"]
