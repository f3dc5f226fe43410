"""How one shader is compiled: the part of a DXC command line that changes its meaning."""

from hlsl_linalg.source.structs import value


@value
class Options:
    api: str = "2026-09"
    profile: str | None = None
    """DXC's `-T`, such as `cs_6_10`. None means Shader Model 6.10, 16-bit types and every entry point."""
    entry: str | None = None
    defines: tuple[tuple[str, str], ...] = ()
    include_dirs: tuple[str, ...] = ()
    virtual_roots: tuple[tuple[str, str], ...] = ()
    """Include prefixes such as `/Engine`, each with the folder that it stands for."""
    hlsl_version: int = 2021
    enable_16bit_types: bool = False
    wave_sizes: tuple[int, ...] = ()
    """The wave sizes of the target devices; empty when no device is given."""
    all_kernels: bool = False
    """Whether a shader without linalg is parsed too, and its compute entry points typed."""
    other_entries: bool = False
    """Whether a profile without `-E` also takes the entry points that DXC would leave out."""
    exports: tuple[str, ...] = ()
    """The functions that `-exports` keeps in a library, by their names in the source."""
    export_shaders_only: bool = False
    default_linkage: str | None = None
    """`internal` or `external`."""
    spirv: tuple[int, int] | None = None
    """The version of SPIR-V under `-spirv`."""
    row_major: bool = False
    """`-Zpr`: the order of a matrix whose declaration and `#pragma pack_matrix` say nothing."""
    legacy_macro_expansion: bool = False

    @property
    def stage(self) -> str | None:
        """The profile's prefix: `cs`, `ps`, `lib` and so on."""
        return self.profile.partition("_")[0] if self.profile else None

    @property
    def shader_model(self) -> tuple[int, int]:
        if self.profile is None:
            return 6, 10
        _, major, minor = self.profile.split("_")
        # `lib_6_x` is DXC's offline-linking profile, which it numbers 6.15.
        return int(major), 15 if minor == "x" else int(minor)

    @property
    def links_offline(self) -> bool:
        """Under `lib_6_x`, functions are inlined into their callers before anything is validated."""
        return self.profile == "lib_6_x"

    @property
    def native_16bit(self) -> bool:
        return self.enable_16bit_types or self.profile is None
