"""The default estimator: averaged pavings whose leaves are normal densities."""
