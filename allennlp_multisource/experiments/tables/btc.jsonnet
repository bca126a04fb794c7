// The entity part of the ConNet paper's Table 4, on the Broad Twitter Corpus. The paper's figures are on OntoNotes.
local common = import 'common.libsonnet';
local ontonotes = ['61.24', '60.44', '52.15', '39.30', '62.14', '61.67', '63.32', '68.61'];
{
  domains: ['a', 'b', 'e', 'f', 'g', 'h'],
  rows: common.across_domains('btc', [score + ' (OntoNotes)' for score in ontonotes]),
}
