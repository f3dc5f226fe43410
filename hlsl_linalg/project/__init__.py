"""From paths, flags and configuration files to findings: everything between the analysis and its front ends."""
