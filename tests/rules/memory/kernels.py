from functools import partial

from tests.flow import kernels

check = partial(kernels.check, ignored=(), api="2026-09")
run = partial(kernels.run, ignored=(), api="2026-09")
CLEARED = "for (uint z = tid; z < 256; z += 128) Tile[z] = 0; Sync();\n"
ELEMENTS = "for (uint i = 0; i < acc.Length(); ++i) { uint2 at = acc.GetCoordinate(i);"
