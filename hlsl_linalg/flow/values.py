"""What can be known of a term: its range, its form as a sum, and its spelling.

Only `prove` and `memory`, which evaluate terms in ways of their own, may reach past this to the graph and domains.
"""

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.domains.intervals import Range, exactly
from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.graph.affine import Affine
from hlsl_linalg.flow.spelling import UNSPELLED, spell

__all__ = ["UNSPELLED", "Affine", "Analyses", "Range", "Ranges", "exactly", "spell"]
