// AMTTL's Model-II from MSR to the medical forum.
(import 'lib/segmentation.libsonnet').paper({ msr: 'corpus:msr/msr_dev.txt' }) {
  model+: { adaptive_loss: { type: 'cmd', alpha: 0.5 } },
}
