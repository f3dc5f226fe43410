; The names of dx::linalg, to be put after a general HLSL or C++ highlight query.
; A test holds these lists against the model.

([(type_identifier) (namespace_identifier) (identifier)] @type.builtin
  (#any-of? @type.builtin
    "Matrix" "VectorRef" "InterpretedVector" "ComponentType" "ComponentEnum" "MatrixUse" "MatrixUseEnum"
    "MatrixScope" "MatrixScopeEnum" "MatrixLayout" "MatrixLayoutEnum"))

(qualified_identifier
  scope: (namespace_identifier) @type.builtin
  name: [(identifier) (type_identifier)] @constant.builtin
  (#any-of? @type.builtin "ComponentType" "MatrixUse" "MatrixScope" "MatrixLayout"))

; A call is known by its name alone, so names that buffers and other types share are left out.
([(identifier) (field_identifier)] @function.builtin
  (#any-of? @function.builtin
    "AccumulatorLayout" "GetCoordinate" "InterlockedAccumulate" "MakeInterpretedVector" "MultiplyAccumulate"
    "MultiplyAdd" "OuterProduct" "Splat"))

; These are common words, which count only with template arguments.
([(template_function name: (identifier) @function.builtin)
  (template_method name: (field_identifier) @function.builtin)]
  (#any-of? @function.builtin "Cast" "Convert" "Multiply"))
