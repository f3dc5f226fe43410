"""`--show-settings`: what a file is checked with, and where each part comes from."""

from collections.abc import Iterator

from hlsl_linalg.project.configuration.layers import Layer
from hlsl_linalg.project.configuration.settings import HLSL_VERSIONS, Settings
from hlsl_linalg.project.running.reports import Job


def explain_settings(job: Job, layers: list[Layer], api: str, api_origin: str) -> Iterator[str]:
    """`api` and its origin are what holds if no layer names a revision."""
    settings = job.settings
    origins = {row: layer.origin for layer in layers if layer.applies_to(job.path) for row in _rows(layer.settings)}
    origins.setdefault(("api", api), api_origin)
    complete = settings._replace(
        api=api,
        profile=settings.profile or "none: Shader Model 6.10, with 16-bit types",
        entries=settings.entries or ((_default_entry(settings), None),),
        hlsl_version=settings.hlsl_version or HLSL_VERSIONS["2021"],
    )
    yield job.name
    for key, value in _rows(complete):
        yield f"  {key:<20}{value}  ({origins.get((key, value), 'default')})"
    for layer in layers:
        if not layer.applies_to(job.path):
            yield f"  {'not matched':<20}{layer.origin}"


def _default_entry(settings: Settings) -> str:
    return "main" if settings.profile and not settings.profile.startswith("lib") else "every entry point"


def _rows(settings: Settings) -> Iterator[tuple[str, str]]:
    years = {number: word for word, number in HLSL_VERSIONS.items()}
    values: dict[str, list[str | None]] = {
        "api": [settings.api],
        "profile": [settings.profile],
        "entry": [f"{name} as {profile}" if profile else name for name, profile in settings.entries],
        "HLSL version": [years.get(settings.hlsl_version or 0)],
        "16-bit types": ["on" if settings.enable_16bit_types else None],
        "DXC option": [f"{name} {value}".replace("= ", "=").strip() for name, value in settings.dxc_options],
        "all kernels": ["on" if settings.all_kernels else None],
        "define": [f"{name}={value}" for name, value in settings.defines],
        "variant": [f"{name}={','.join(values)}" for name, values in settings.variants],
        "include folder": list(settings.include_dirs),
        "virtual root": [f"{root} = {folder}" for root, folder in settings.virtual_roots],
        "device": list(settings.devices),
        "select": list(settings.select or ()),
        "rule": [f"{rule} = {level}" for rule, level in settings.levels],
        "migrate to": [settings.migrate_to],
    }
    return ((key, value) for key, listed in values.items() for value in listed if value)
