"""Evaluates expressions to values, and records each linalg call."""

from hlsl_linalg.flow.facts import CallFacts, MatrixOperand
from hlsl_linalg.flow.graph.terms import THREAD, Operation, Origin, ScalarValue, Term, Value
from hlsl_linalg.flow.interpreter.aggregates import leaves_of, scalar_of
from hlsl_linalg.flow.interpreter.folding import CONTROL_ROLES
from hlsl_linalg.flow.interpreter.intrinsics import call_intrinsic
from hlsl_linalg.flow.interpreter.machine import Machine, Step
from hlsl_linalg.ir import tree
from hlsl_linalg.spec.resolution import Role
from hlsl_linalg.spec.types import SCOPE_THREAD, UINT, USE_B, VOID, Matrix, Resource, Scalar, VectorRef


class Expressions(Machine):
    def call(self, node: tree.Call) -> Value:
        raise NotImplementedError

    def evaluate(self, node: tree.Expression) -> Value:
        if isinstance(node, tree.Read):
            variable = node.variable
            if variable.storage == "groupshared" or variable in self.aliases:
                return self._read_shared(node)
            return self.read(variable)
        if isinstance(node, tree.Constant):
            return node.value
        if isinstance(node, tree.Binary):
            return self._binary(node)
        if isinstance(node, tree.Convert):
            value = self.evaluate(node.operand)
            return 0 if node.type is VOID else self.aggregates.convert(value, node.operand.type, node.type)
        if isinstance(node, (tree.Member, tree.Swizzle, tree.Index)):
            return self._read_shared(node) if self.is_shared(tree.root_variable(node)) else self._part(node)
        if isinstance(node, tree.Assign):
            return self._assign(node)
        if isinstance(node, tree.Call):
            return self.call(node)
        if isinstance(node, tree.LinalgCall):
            return self._linalg_call(node)
        if isinstance(node, tree.Intrinsic):
            return call_intrinsic(self, node)
        return self._evaluate_rare(node)

    def _evaluate_rare(self, node: tree.Expression) -> Value:
        if isinstance(node, tree.Construct):
            values = [self.evaluate(part) for part in node.parts]
            return self.aggregates.construct(values, [part.type for part in node.parts], node.type)
        if isinstance(node, tree.Unary):
            return self.aggregates.unary(node.operator, self.evaluate(node.operand), node.operand.type)
        if isinstance(node, tree.Logical):
            return self._logical(node)
        if isinstance(node, tree.Conditional):
            return self._conditional(node)
        if isinstance(node, tree.Comma):
            self.evaluate(node.left)
            return self.evaluate(node.right)
        assert isinstance(node, tree.Opaque)
        for operand in node.operands:
            place = self.place(operand)
            if place is not None and place.variable.storage != "groupshared" and not place.variable.is_const:
                self.assign(place, self.opaque(operand.type), operand, None)
        self.forget_effects()
        return self.opaque(node.type)

    def _read_shared(self, node: tree.Expression) -> Value:
        place = self.place(node)
        assert place is not None
        return self.load(place, node)

    def _part(self, node: tree.Member | tree.Swizzle | tree.Index) -> Value:
        base = self.evaluate(node.base)
        if isinstance(node, tree.Member):
            return self.aggregates.part(base, node.base.type, node.index)
        if isinstance(node, tree.Index):
            return self.descend(base, Step(node.base.type, self.leaf(node.index)))
        if len(node.lanes) == 1 and isinstance(base, tuple) and not isinstance(base[0], tuple):
            return self.aggregates.part(base, node.base.type, node.lanes[0])
        return self.descend(base, Step(node.base.type, 0, node.lanes))

    def _binary(self, node: tree.Binary) -> Value:
        left, right, type = self.evaluate(node.left), self.evaluate(node.right), node.left.type
        if not isinstance(type, Scalar) or isinstance(left, tuple) or isinstance(right, tuple):
            return self.aggregates.binary(node.operator, left, right, type)
        value = self.builder.binary(node.operator, left, right, type)
        if isinstance(value, Operation) and value.site is None:
            value.site = node
        return value

    def _assign(self, node: tree.Assign) -> Value:
        value, target = self.evaluate(node.value), node.target
        place = self.place(target)
        if place is None:
            return value
        if not node.operator:
            self.assign(place, value, target, node.value)
            return value
        aggregates, type = self.aggregates, node.value.type
        old = self.load(place, target)
        combined = aggregates.binary(node.operator, aggregates.convert(old, target.type, type), value, type)
        new = aggregates.convert(combined, type, target.type)
        self.assign(place, new, target, node)
        return old if node.yields_old else new

    def _logical(self, node: tree.Logical) -> Value:
        builder, is_and = self.builder, node.operator == "&&"
        left = self.leaf(node.left)
        if not isinstance(left, Term):
            return self.leaf(node.right) if bool(left) == is_and else left
        fork = self.fork(left, node.left)
        right = self.leaf(node.right) if is_and else 0
        self.otherwise(fork)
        right = right if is_and else self.leaf(node.right)
        self.rejoin(fork)
        return builder.both(left, right) if is_and else builder.either(left, right)

    def _conditional(self, node: tree.Conditional) -> Value:
        condition = self.leaf(node.condition)
        if not isinstance(condition, Term):
            return self.evaluate(node.if_true if condition else node.if_false)
        fork = self.fork(condition, node.condition)
        if_true = self.evaluate(node.if_true)
        self.otherwise(fork)
        if_false = self.evaluate(node.if_false)
        self.rejoin(fork)
        return self.aggregates.choice(condition, if_true, if_false, node.type, fork.taken)

    def _linalg_call(self, node: tree.LinalgCall) -> Value:
        match = node.match
        matrices = [] if node.receiver is None else [MatrixOperand(node.receiver, self.leaf(node.receiver))]
        arguments: dict[Role, ScalarValue] = {}
        array = None
        bias: tuple[ScalarValue, ...] = ()
        for role, argument in zip(match.roles, node.arguments, strict=True):
            if role == "memory" and not isinstance(argument.type, Resource):
                array = self.place(argument)
            elif role == "matrix":
                matrices.append(MatrixOperand(argument, self.leaf(argument)))
            elif role == "memory" or role == "index" or role in CONTROL_ROLES:
                arguments[role] = self.leaf(argument)
            elif isinstance(argument.type, VectorRef):
                bias = leaves_of(self.aggregates.parts(self.evaluate(argument), argument.type))
            else:
                self.evaluate(argument)
        arguments.update(match.fixed)
        if match.operation.is_static:
            matrices = []
        clock = len(self.facts.assignments)
        facts = CallFacts(node, self.callers, {}, self.path, arguments, matrices, self.is_trusted, clock, None, bias)
        self.facts.calls.append(facts)
        if match.access is not None:
            if array is not None and array.variable.storage == "groupshared":
                facts.shared = self.touch(array, node, match.access.kind)
                facts.shared.call = facts
            elif match.access.kind != "load":
                self.change_memory(arguments.get("memory"))
        return self._result(facts)

    def _renew(self, facts: CallFacts) -> None:
        """Tell a matrix that the whole scope has changed from its earlier copies. `Set` leaves it what it was."""
        match, receiver = facts.call.match, facts.call.receiver
        if match.mutates_owner and match.scope != SCOPE_THREAD and isinstance(receiver, tree.Read):
            self.write(receiver.variable, Origin(facts.call))

    def _result(self, facts: CallFacts) -> Value:
        node, builder = facts.call, self.builder
        match = node.match
        if isinstance(node.type, Matrix):
            origin = Origin(node)
            origin.layout = facts.arguments.get("layout")
            return origin
        if node.type is VOID:
            self._renew(facts)
            return 0
        label = f"{match.name}()"
        if match.owner is None or not match.operation.may_diverge:
            # Only `AccumulatorLayout` has no arguments. What the others compute is per thread as far as we know.
            if not node.arguments:
                use = builder.unknown(label, label, (), scalar_of(node.type))
                use.high = USE_B
                return use
            term = builder.unknown(object(), label, (), UINT, THREAD, is_volatile=True, loop=self.path.loop)
            term.site = node
            return term
        index = (facts.arguments["index"],) if "index" in facts.arguments else ()
        shape = match.owner.rows, match.owner.columns
        limits = {"Length": [shape[0] * shape[1]], "GetCoordinate": [shape[0] - 1, shape[1] - 1]}.get(match.name)
        parts: list[Value] = []
        for axis in range(len(limits) if limits else 1):
            key = (match, axis) if limits else object()
            loop = None if limits else self.path.loop
            term = builder.unknown(key, label, index, scalar_of(node.type), THREAD, is_volatile=True, loop=loop)
            term.high, term.site = limits[axis] if limits else None, term.site or node
            parts.append(term)
        return parts[0] if len(parts) == 1 else tuple(parts)
