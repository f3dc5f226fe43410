"""Random kernels of 64 threads that use groupshared memory and a buffer, with barriers, loops and guards.

Writes of different statements, threads or iterations never have the same value by chance, and all that is read reaches
a buffer. So a run sees just what the source says.
"""

HEAD = """\
#include <dx/linalg.h>
using namespace dx::linalg;
using Tile = Matrix<ComponentType::U32, 4, 8, MatrixUse::Accumulator, MatrixScope::Wave>;
RWStructuredBuffer<uint> Data, Sums; RWByteAddressBuffer Tiles;
cbuffer Params { uint Count, Mode; };
groupshared uint Shared[128];
[WaveSize(32)] [numthreads(64, 1, 1)]
void main(uint3 group : SV_GroupID, uint t : SV_GroupIndex) {
uint w = GetGroupWaveIndex(), l = WaveGetLaneIndex(), sum = 0;
"""
TAIL = "Sums[group.x * 64 + t] = sum;\n}\n"
OWN = ["t", "t", "t + 64", "t * 2", "t * 2 + 1", "w * 32 + l"]
OTHERS = [
    "t ^ 1",
    "t ^ 32",
    "63 - t",
    "t / 2",
    "l",
    "w",
    "(t + 1) % 64",
    "t + 1",
    "t % 8 * 8 + t / 8",
    "5",
    "t * 2 + 2",
]
MOVING = ["t + K % 2 * 64", "t + (K + 1) % 2 * 64", "(t + K) % 64", "t ^ K", "w * 32 + (l + K) % 32", "t + K * 32"]
GUARDS = ["t < 16", "w == 0", "w == 1", "l == 0", "t % 2 == 0", "t >= 48", "t == 7", "group.x == 1"]
LOOPS = ["uint K = 0; K < 2; ++K", "uint K = 0; K < 3; ++K", "uint K = 4; K > 0; K >>= 1", "uint K = w; K < 2; ++K"]
SYNC = "GroupMemoryBarrierWithGroupSync();"
BARRIERS = [SYNC, SYNC, "AllMemoryBarrierWithGroupSync();", "AllMemoryBarrierWithGroupSync();", "GroupMemoryBarrier();"]
BARRIERS += ["AllMemoryBarrier();", "DeviceMemoryBarrierWithGroupSync();", "sum += WaveActiveSum(l);"]


class Maker:
    def __init__(self, random, has_unknowns):
        self.random, self.has_unknowns, self.serial = random, has_unknowns, 0

    def kernel(self):
        start = self.random.choice(["Shared[t] = Shared[t + 64] = 0;"] * 3 + ["Shared[t] = 0;"])
        return HEAD + "\n".join([start, SYNC, *self.block(self.random.randint(2, 5), [], False), TAIL])

    def block(self, length, counters, is_guarded):
        return [line for _ in range(length) for line in self.statement(counters, is_guarded)]

    def statement(self, counters, is_guarded):
        pick, kind = self.random.choice, self.random.random()
        if kind < 0.14 and len(counters) < 2:
            name = "ij"[len(counters)]
            header = pick(LOOPS + ["uint K = 0; K < Count; ++K"] * 3 * self.has_unknowns).replace("K", name)
            return [f"for ({header}) {{", *self.block(self.random.randint(1, 4), [*counters, name], is_guarded), "}"]
        if kind < 0.3:
            shared = [f"{name} {test}" for name in counters for test in ("== 1", "% 2 == 0")]
            test = pick(GUARDS + shared * 3 + ["Mode == 3", "Mode != 3", "Count > 1"] * 2 * self.has_unknowns)
            return [
                f"if ({test}) {{",
                *self.block(self.random.randint(1, 2), counters, is_guarded or test in GUARDS),
                "}",
            ]
        if kind < 0.52 and (not is_guarded or self.random.random() < 0.1):
            return [pick(BARRIERS[:4] if is_guarded else BARRIERS)]
        return [self.access(counters, is_guarded)]

    def access(self, counters, is_guarded):
        pick = self.random.choice
        self.serial += 1
        moving = [each.replace("K", name) for name in counters for each in MOVING]
        index = pick(pick([OWN, OWN, OTHERS, moving or OWN]))
        target = pick([f"Shared[{index}]"] * 8 + [f"Data[group.x * 256 + ({index})]"] * 3 + [f"Data[{index}]"])
        rounds = "".join(f" + {name} * {8 ** (at + 3)}" for at, name in enumerate(counters))
        value = f"{self.serial << 16} + group.x * 64{rounds}"
        choices = [f"{target} = {value} + t;"] * 3 + [f"sum += {target};"] * 4
        choices += [f"{target} = 7;", f"InterlockedAdd({target}, 1);"]
        if not is_guarded:
            place = f"Shared, {pick(['w * 32', 'w * 32', '(w ^ 1) * 32', 'w * 32 + 64'])}, 8, MatrixLayout::RowMajor"
            out = f"Tiles, ({self.serial} * 4 + group.x * 2 + w) * 128, 32, MatrixLayout::RowMajor"
            choices += [f"Tile::Splat({value} + 128 + w).Store({place});", f"Tile::Load({place}).Store({out});"]
        return pick(choices)
