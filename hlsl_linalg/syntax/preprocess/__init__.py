"""The C preprocessor, as DXC has it: files in, a tree of `Fragment`s out."""
