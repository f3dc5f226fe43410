- id: hlsl-linalg
  name: hlsl-linalg
  description: Check the HLSL shaders that a commit affects for mistakes in their use of dx::linalg.
  entry: hlsl-linalg check --changed
  language: python
  files: (?i)\.(hlsli?|fxh?|us[fh]|compute|cginc|comp|vert|frag|mesh|task|rgen|csh|vsh|psh|raytrace|h|hpp|inc|inl|toml|json)$
  require_serial: true
- id: hlsl-linalg-test
  name: hlsl-linalg test
  description: Check the HLSL shaders that a commit affects, and test their kernels against their contracts.
  entry: hlsl-linalg test --changed
  language: python
  files: (?i)\.(hlsli?|fxh?|us[fh]|compute|cginc|comp|vert|frag|mesh|task|rgen|csh|vsh|psh|raytrace|h|hpp|inc|inl|toml|json)$
  require_serial: true
