"""The domain of sources: which matrices, or which barriers, a value can be."""

from hlsl_linalg.flow.fixpoint import Domain
from hlsl_linalg.flow.terms import Choice, Exit, Leaf, Pick, Term


class Origins(Domain[frozenset[Leaf]]):
    def of_number(self, value: int | float) -> frozenset[Leaf]:
        return frozenset((value,))

    def join(self, left: frozenset[Leaf], right: frozenset[Leaf]) -> frozenset[Leaf]:
        return left if right <= left else left | right

    def covers(self, wider: frozenset[Leaf], narrower: frozenset[Leaf]) -> bool:
        return narrower <= wider

    def transfer(self, term: Term) -> frozenset[Leaf]:
        if isinstance(term, Choice):
            return self.join(self.of(term.if_true), self.of(term.if_false))
        if isinstance(term, Pick):
            return frozenset([origin for item in term.items for origin in self.of(item)])
        return self.of_raw(term.value) if isinstance(term, Exit) else frozenset((term,))
