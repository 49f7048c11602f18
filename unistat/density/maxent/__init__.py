"""The non-parametric maximum-entropy estimator of Farmer, Merino, Gray and Jacobs (2019)."""
