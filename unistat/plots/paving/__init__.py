"""Pictures of pavings, of their trees and of the densities on them."""

from unistat.plots.paving.densities import difference, histogram, region, smooth, surface
from unistat.plots.paving.diagrams import boxes, tree

__all__ = ["boxes", "difference", "histogram", "region", "smooth", "surface", "tree"]
