"""Pictures of pavings, of their trees and of the densities on them."""

from unistat.plots.paving.densities import difference, histogram, region, smooth, surface
from unistat.plots.paving.diagrams import boxes, tree
from unistat.plots.paving.pairs import pair

__all__ = ["boxes", "difference", "histogram", "pair", "region", "smooth", "surface", "tree"]
