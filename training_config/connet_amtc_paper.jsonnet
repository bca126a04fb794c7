// connet_amtc with its second phase as the paper describes it. The heads vote, each weighted by its training F1,
// and only the attention learns the outcome.
// docs/results/departures.md lists where it departs from the paper.
(import 'connet_amtc.jsonnet') {
  trainer+: {
    phases: [super.phases[0], super.phases[1] { supervision: { type: 'head_vote' }, trainable: ['sources.attention'] }],
  },
}
