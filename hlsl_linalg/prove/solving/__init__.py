"""Finds numbers under which a closed condition holds, or shows that there are none."""
