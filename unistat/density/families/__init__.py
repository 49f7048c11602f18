"""The families of candidate densities. Each fits a `Frame` and gives `Candidate`s."""
