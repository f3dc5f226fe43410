"""Works out what a call calls: a constructor, an intrinsic, the user's function or the API."""

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.intrinsics import DX_FUNCTIONS, FUNCTIONS
from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.context import Context, Site
from hlsl_linalg.sema.expressions import conversions, intrinsics, operators, overloads, primary
from hlsl_linalg.sema.linalg import api, operations
from hlsl_linalg.sema.lookup import missing, names, type_names
from hlsl_linalg.sema.lookup.scopes import (
    ANYWHERE,
    CONTESTED,
    Meaning,
    Overloads,
    Scope,
    Struct,
    Template,
    UserEnumeration,
    unqualified,
)
from hlsl_linalg.sema.lookup.search import look_in
from hlsl_linalg.sema.relevance import DISTINCT_MEMBERS
from hlsl_linalg.sema.templates import dependence, instances
from hlsl_linalg.spec.resolution import Match
from hlsl_linalg.spec.types import Array, Matrix, Resource, Scalar, Type
from hlsl_linalg.syntax import nodes


def type_call(context: Context, node: nodes.Call) -> tree.Expression:
    callee = node.callee
    if type(callee) is nodes.Identifier:
        return _call_unqualified(_site(context, node, callee), callee)
    if type(callee) is nodes.Member:
        receiver = primary.TYPERS[type(callee.base)](context, callee.base)
        return _call_member(_site(context, node, callee.member), receiver, callee)
    if type(callee) is nodes.Name:
        last = callee.parts[-1]
        if len(callee.parts) == 1 and (not callee.rooted or last.text in FUNCTIONS):
            return _call_unqualified(_site(context, node, last), last)
        meaning = names.resolve_parts(context, callee.parts, callee.rooted, False)
        if type(meaning) is Overloads and type(meaning.owner) is Matrix:
            if last.arguments is not None:
                dependence.check_member_template(context, callee, last)
            return operations.call(_site(context, node, last), meaning.owner, None)
        return _call_meaning(_site(context, node, last), meaning)
    site = _site(context, node, nodes.Identifier(callee.start, callee.end, "operator()"))
    if isinstance(callee, nodes.Decltype):
        return _call_meaning(site, type_names.resolve_type(context, callee))
    return call_operator(context, "()", primary.type_expression(context, callee), site.arguments, node)


def _site(context: Context, node: nodes.Call, name: nodes.Identifier | nodes.NamePart) -> Site:
    template_arguments = None
    if type(name) is nodes.NamePart and name.arguments is not None:
        template_arguments = instances.resolve_arguments(context, name.arguments)
    arguments = []
    for argument in node.arguments:
        arguments.append(primary.TYPERS[type(argument)](context, argument))
    return Site(context, node, name, name.text, template_arguments, tuple(arguments))


def _call_unqualified(site: Site, name: nodes.Identifier | nodes.NamePart) -> tree.Expression:
    context, word = site.context, site.word
    meaning = names.find(context, name, False)
    home = context.compilation.homes.get(word)
    if home is not None and (meaning is None or (type(meaning) is Overloads and _may_hold_more(home, word, meaning))):
        meaning = _with_associated(site, meaning)
    if word in context.compilation.dialect.member_names:
        this = primary.this_value(context, name)
        inherited = conversions.matrix_part(this).type if this else None
        if isinstance(inherited, Matrix) and not (isinstance(meaning, Overloads) and meaning.symbols):
            return _call_overloads(site, Overloads([], True, inherited), this)
    if word in FUNCTIONS and (meaning is None or _intrinsic_prevails(site, meaning)):
        return intrinsics.call_intrinsic(context, FUNCTIONS[word], site.arguments, site.node)
    if meaning is None:
        meaning = missing.undeclared(context, word, name)
    if type(meaning) is Overloads:
        return _call_overloads(site, meaning, None)
    if type(name) is nodes.NamePart and name.arguments is not None:
        meaning = instances.apply(context, meaning, name)
    return _call_meaning(site, meaning)


def _intrinsic_prevails(site: Site, found: Meaning) -> bool:
    """DXC turns to the user's functions of an intrinsic's name only when the intrinsic does not fit."""
    if not isinstance(found, Overloads) or any(symbol.scope.struct for symbol in found.symbols):
        return False
    return intrinsics.fits(site.word, site.arguments) or isinstance(overloads.choose(site, found.symbols), list)


def _may_hold_more(home: Scope, word: str, found: Overloads) -> bool:
    """Whether argument-dependent lookup can add to what is found."""
    if found.symbols and found.symbols[0].scope.struct is not None:
        return False
    return home is CONTESTED or len(home.symbols[word]) > len(found.symbols) + found.includes_builtin


def _with_associated(site: Site, found: Overloads | None) -> Overloads | None:
    context = site.context
    namespaces = _namespaces_of(context, [argument.type for argument in site.arguments])
    position = ANYWHERE if context.scope.trail else context.base + site.name.start
    for namespace in namespaces:
        symbols = [symbol for symbol in namespace.symbols.get(site.word, ()) if symbol.start < position]
        if found is not None and symbols == found.symbols:
            continue
        more = names.meaning_of(context, symbols, site.word, site.name) if symbols else None
        if isinstance(more, Overloads):
            known = found or Overloads([])
            merged = list(dict.fromkeys(known.symbols + more.symbols))
            found = Overloads(merged, known.includes_builtin or more.includes_builtin)
    return found


def _namespaces_of(context: Context, types: list[Type]) -> list[Scope]:
    """Those of some types, and of what they are made of."""
    namespaces: dict[Scope, None] = {}
    seen: set[Type] = set()
    for type in types:
        if type in seen:
            continue
        seen.add(type)
        scope: Scope | None = None
        if isinstance(type, Array):
            types.append(type.element)
        elif isinstance(type, Struct):
            scope = type.scope
            types += [unqualified(each) for each in (*type.bases, *type.arguments) if isinstance(each, Type)]
        elif isinstance(type, UserEnumeration):
            scope = type.home
        elif api.is_api_type(type):
            scope = context.compilation.api
        while scope is not None and scope.parent is not None and not scope.name:
            scope = scope.parent
        if scope is not None:
            namespaces[scope] = None
    return list(namespaces)


def _call_meaning(site: Site, meaning: Meaning) -> tree.Expression:
    context = site.context
    if type(meaning) is Overloads:
        return _call_overloads(site, meaning, None)
    if isinstance(meaning, ErrorType):
        return _call_unknown(site, meaning, ())
    if isinstance(meaning, (Type, Template)):
        made = type_names.without_const(type_names.as_type(context, meaning, site.name))
        if len(site.arguments) == 1 and (isinstance(made, Scalar) or made.holds_matrix):
            return primary.cast(context, site.arguments[0], made, site.node)
        return conversions.construct(context, site.arguments, made, site.node)
    return call_operator(context, "()", primary.as_value(context, meaning, site.name), site.arguments, site.node)


def _call_unknown(site: Site, unknown: ErrorType, receiver: tuple[tree.Expression, ...]) -> tree.Expression:
    context = site.context
    is_relevant = site.word in DISTINCT_MEMBERS or any(api.is_api_type(each.type) for each in site.arguments)
    is_relevant |= unknown.is_certain and not receiver and site.word in context.compilation.relevance.linalg_names
    if is_relevant or any(each.type.is_linalg for each in receiver):
        context.escalate(unknown, context.base + site.name.start, context.base + site.name.end)
    return context.opaque(site.node, unknown, receiver + site.arguments)


def _call_member(site: Site, receiver: tree.Expression, callee: nodes.Member) -> tree.Expression:
    context, type = site.context, receiver.type
    if isinstance(type, Matrix):
        if context.compilation.records_references:
            context.refer(site.name, "member", site.word, type, None, None)
        if site.template_arguments is not None:
            dependence.check_member_template(context, callee, callee.member)
        return operations.call(site, type, receiver)
    if isinstance(type, Resource):
        return intrinsics.call_method(site, type, receiver)
    meaning = names.member(context, primary.qualified_owner(context, type, callee), callee.member, False)
    if isinstance(meaning, Overloads):
        return _call_overloads(site, meaning, receiver)
    if isinstance(meaning, ErrorType):
        return _call_unknown(site, meaning, (receiver,))
    return call_operator(context, "()", primary.member_value(context, receiver, callee), site.arguments, site.node)


def _call_overloads(site: Site, found: Overloads, receiver: tree.Expression | None) -> tree.Expression:
    context = site.context
    if type(found.owner) is Resource:
        return intrinsics.call_method(site, found.owner, None)
    chosen = overloads.choose(site, found.symbols) if found.symbols else []
    if site.word == api.SLICE and isinstance(chosen, list) and found.includes_builtin:
        return intrinsics.call_slice(context, site.template_arguments or (), site.arguments, site.node)
    if site.word in DX_FUNCTIONS and isinstance(chosen, list):
        # Nothing hides these, not even a function in a nearer scope.
        return intrinsics.call_intrinsic(context, DX_FUNCTIONS[site.word], site.arguments, site.node)
    if found.includes_builtin:
        receiver = conversions.matrix_part(receiver) if receiver else None
        outcome = operations.resolve(site, found.owner if isinstance(found.owner, Matrix) else None, receiver)
        if isinstance(chosen, list):
            # The user may have a function of the same name that has nothing to do with linalg.
            if isinstance(outcome, Match) or not chosen or any(each.type.is_linalg for each in site.arguments):
                return operations.build_call(site, outcome, receiver)
        elif isinstance(outcome, Match) and chosen[1] > 0:
            return operations.build_call(site, outcome, receiver)
    if isinstance(chosen, tuple):
        return overloads.build_call(site, chosen[0], receiver)
    owner = found.symbols[0].scope.struct
    is_relevant = (owner.word if owner else site.word) in context.compilation.relevance.linalg_names
    return overloads.reject(site, chosen, is_relevant or (owner is not None and owner.is_linalg))


def call_operator(
    context: Context, symbol: str, receiver: tree.Expression, arguments: tuple[tree.Expression, ...], node: nodes.Node
) -> tree.Expression:
    word = f"operator{symbol}"
    symbols = look_in(receiver.type.scope, word, ANYWHERE, False) if isinstance(receiver.type, Struct) else []
    if not symbols:
        return operators.refuse(context, symbol, (receiver, *arguments), node)
    if len(symbols) > 1 and not context.compilation.try_candidates(len(symbols), context.base + node.start, symbol):
        return context.opaque(node, ErrorType(), (receiver, *arguments))
    return _call_overloads(Site(context, node, node, word, None, arguments), Overloads(symbols), receiver)
