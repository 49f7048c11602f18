# AUC against decoy amplitude and sample size: unistat sweep decoys --grid notebooks/sweeps/auc.yaml
amplitude: [0.001, 0.002, 0.004]
sizes:
  - [1000]
  - [5000]
  - [20000]
trials: 500
