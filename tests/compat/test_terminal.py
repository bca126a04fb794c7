from allennlp.data.data_loaders import MultiProcessDataLoader
from allennlp.data.dataset_readers import SequenceTaggingDatasetReader

from allennlp_multisource.compat.terminal import quiet_terminal


class Sharded(SequenceTaggingDatasetReader):
    def text_to_instance(self, tokens, tags=None):
        instance = super().text_to_instance(tokens, tags)
        instance["tokens"].token_indexers = None  # as AllenNLP asks of a reader that runs in workers
        return instance


def test_allennlps_loader_reads_in_worker_processes_without_a_bar(tmp_path, capsys):
    (tmp_path / "in.tsv").write_text("Ada###B-PER left###O\n")
    with quiet_terminal():
        loader = MultiProcessDataLoader(Sharded(), str(tmp_path / "in.tsv"), batch_size=1, num_workers=1)
    assert len(list(loader.iter_instances())) == 1 and capsys.readouterr().err == ""
