// AMTTL's Model-II from PKU to the medical forum.
(import 'lib/segmentation.libsonnet').paper({ pku: 'corpus:pku/pku_dev.txt' }) {
  model+: { adaptive_loss: { type: 'cmd', alpha: 0.5 } },
}
