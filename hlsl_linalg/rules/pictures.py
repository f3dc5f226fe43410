"""Draws the rows of a matrix in memory."""

from typing import Final

from hlsl_linalg.flow.footprint import Lines

_WIDTH: Final = 48


def _bar(start: int, end: int, origin: int, scale: float, bad_from: int, bad_to: int) -> str:
    first = round((start - origin) * scale)
    last = max(round((end - origin) * scale), first + 1)
    cells = ["="] * (last - first)
    if max(start, bad_from) < min(end, bad_to):
        low = min(max(round((bad_from - origin) * scale) - first, 0), len(cells) - 1)
        high = max(min(round((bad_to - origin) * scale) - first, len(cells)), low + 1)
        cells[low:high] = "X" * (high - low)
    return " " * first + "".join(cells)


def _table(rows: list[tuple[str, str, str]]) -> str:
    name_width, bar_width = max([len(row[0]) for row in rows]), max([len(row[1]) for row in rows])
    return "\n".join([f"{name:{name_width}}  {bar:{bar_width}}  {text}".rstrip() for name, bar, text in rows])


def overlap(lines: Lines, stride: int) -> str:
    """The first lines, with X where each runs into the next."""
    shown = min(lines.count, 3)
    scale = _WIDTH / ((shown - 1) * stride + lines.bytes)
    rows = []
    for line in range(shown):
        start, end = line * stride, line * stride + lines.bytes
        bar = _bar(start, end, 0, scale, start + stride if line + 1 < lines.count else end, end)
        rows.append((f"{lines.noun} {line}", bar, f"bytes {start}..{end - 1}"))
    return _table(rows)


def overrun(name: str, size: int, lines: Lines, offset: int, stride: int) -> str:
    """The array, and the lines around the first that leaves it, with X outside."""
    inside = (size - offset - lines.bytes) // stride + 1 if stride and offset + lines.bytes <= size else 0
    end = offset + lines.span(stride)
    scale = _WIDTH / end
    rows = [(name, _bar(0, size, 0, scale, 0, 0), f"bytes 0..{size - 1}")]
    previous = -1
    for line in sorted({0, max(inside - 1, 0), inside, lines.count - 1}):
        if line > previous + 1:
            rows.append(("...", "", ""))
        start, previous = offset + line * stride, line
        bar = _bar(start, start + lines.bytes, 0, scale, size, end)
        rows.append((f"{lines.noun} {line}", bar, f"bytes {start}..{start + lines.bytes - 1}"))
    return _table(rows)


def shared_bytes(rows: list[tuple[str, list[tuple[int, int]]]], bad: list[tuple[int, int]]) -> str:
    """The runs of bytes that each of some accesses touches, with X on the bad ones."""
    every = [span for _, spans in rows for span in spans]
    origin = min(every)[0]
    scale = min(_WIDTH / (max([end for _, end in every]) - origin), 1)

    def columns(span: tuple[int, int]) -> range:
        first = int((span[0] - origin) * scale)
        return range(first, max(int((span[1] - origin) * scale), first + 1))

    marked, table = {column for span in bad for column in columns(span)}, []
    for name, spans in rows:
        own = {column for span in spans for column in columns(span)}
        is_bad = any(start <= min(bad)[0] < end for start, end in spans)
        bar = "".join([" " if at not in own else "X" if is_bad and at in marked else "=" for at in range(max(own) + 1)])
        gaps = f", in {len(spans)} runs" if len(spans) > 1 else ""
        table.append((name, bar, f"bytes {min(spans)[0]}..{max(spans)[1] - 1}{gaps}"))
    return _table(table)
