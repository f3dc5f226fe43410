"""The rules on the whole kernel: races, barriers, subscripts and unwritten memory."""
