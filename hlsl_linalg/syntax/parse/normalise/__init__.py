"""Rewrites HLSL, keeping every offset, into text that the grammar reads in only one way."""
