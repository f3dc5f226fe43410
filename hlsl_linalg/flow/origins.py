"""The domain of sources: which matrices, or which barriers, a value can be."""

from hlsl_linalg.flow.fixpoint import Domain
from hlsl_linalg.flow.terms import Carried, Choice, Exit, Leaf, Pick, Term


class Origins(Domain[frozenset[Leaf]]):
    def of_number(self, value: int | float) -> frozenset[Leaf]:
        return frozenset((value,))

    def join(self, left: frozenset[Leaf], right: frozenset[Leaf]) -> frozenset[Leaf]:
        return left if right <= left else left | right

    def covers(self, wider: frozenset[Leaf], narrower: frozenset[Leaf]) -> bool:
        return narrower <= wider

    def trail(self, value: Leaf) -> set[Leaf]:
        """Its sources, and all the terms by way of which they become it."""
        pending, seen = [value], set[Leaf]()
        while pending:
            term = self.simplifier.simplify(pending.pop())
            if term not in seen:
                seen.add(term)
                if isinstance(term, (Choice, Pick)):
                    pending += term.inputs()[1:]
                elif isinstance(term, Carried):
                    pending += term.inputs()
                elif isinstance(term, Exit):
                    pending.append(term.value)
        return seen

    def transfer(self, term: Term) -> frozenset[Leaf]:
        if isinstance(term, Choice):
            return self.join(self.of(term.if_true), self.of(term.if_false))
        if isinstance(term, Pick):
            return frozenset([origin for item in term.items for origin in self.of(item)])
        return self.of_raw(term.value) if isinstance(term, Exit) else frozenset((term,))
