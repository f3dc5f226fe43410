"""Terms: the types and constants in a signature, as trees that can be matched, evaluated and printed."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    """The tables are built with `model_construct`, and validated by a test rather than at every start."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Apply(Model):
    """A template with its arguments, such as `vector<T, N>`, or a member of one."""

    template: str
    arguments: tuple[Term, ...]
    member: str = ""


Term = str | int | Apply
"""A string is a template parameter, a member of the enclosing `Matrix`, an enumerator or a built-in type."""


def apply(template: str, *arguments: Term, member: str = "") -> Apply:
    return Apply.model_construct(template=template, arguments=arguments, member=member)


def spell(term: Term) -> str:
    """The term as HLSL 2021, where `>>` does not close two templates."""
    if not isinstance(term, Apply):
        return str(term)
    inside = ", ".join(spell(argument) for argument in term.arguments)
    text = f"{term.template}<{inside}{' ' * inside.endswith('>')}>"
    if not term.member:
        return text
    return f"{'typename ' * (term.member in ('type', 'Type'))}{text}::{term.member}"


def names_in(term: Term) -> set[str]:
    if isinstance(term, Apply):
        return {name for argument in term.arguments for name in names_in(argument)}
    return {term} if isinstance(term, str) else set()
