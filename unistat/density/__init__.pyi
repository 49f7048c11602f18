from .columns import fit_columns as fit_columns
from .estimator import fit as fit
from .maxent.estimator import NMEMDensity as NMEMDensity
from .maxent.estimator import nmem as nmem
from .model import AveragedDensity as AveragedDensity
