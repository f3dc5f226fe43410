"""What Direct3D allows of waves and thread groups, and what we take when a shader does not say."""

from typing import Final

MAX_GROUP_SIZE: Final = 1024
WAVE_SIZES: Final = (4, 8, 16, 32, 64, 128)
COMMON_WAVE_SIZES: Final = (16, 32, 64)
"""Those of today's desktop GPUs."""
USUAL_WAVE_SIZE: Final = 32
