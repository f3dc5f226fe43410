- id: hlsl-linalg
  name: hlsl-linalg
  description: Check the HLSL shaders that a commit affects for mistakes in their use of dx::linalg.
  entry: hlsl-linalg check --changed
  language: python
  files: (?i)\.(hlsli?|fxh?|us[fh]|compute|cginc|h|hpp|inc|inl|toml|json)$
  require_serial: true
