"""The built-in templates and those of the header serve a template library as its own do."""

from tests.sema.tiles import check


def test_a_built_in_template_is_a_template_argument():
    check("""
        template <template <typename, int> class V> struct Of { using Type = V<float, 8>; };
        template <template <typename> class B> struct Holder { B<uint> items; };
        template <template <ComponentEnum, uint> class R> R<ComponentType::F32, 16> Bias() {
          R<ComponentType::F32, 16> bias = {In, 0};
          return bias;
        }
        void F(Holder<StructuredBuffer> holder) {
          Tile::Splat(holder.items[0]).Store(Out, Bias<VectorRef>().Offset, 64, RM);
          Of<vector>::Type values = 0;
          Tile::Splat(values);  // expect: not-arithmetic "vector<float, 8>"
        }
    """)


def test_a_template_is_deduced():
    check("""
        template <typename X> struct Taller;
        template <template <ComponentEnum, int, int, MatrixUseEnum, MatrixScopeEnum> class Q,
                  ComponentEnum C, int M, int N, MatrixUseEnum U, MatrixScopeEnum S>
        struct Taller<Q<C, M, N, U, S> > { using Type = Q<C, 2 * M, N, U, S>; };
        template <int N> struct Box {};
        struct Derived : Box<8> {};
        template <template <int> class B, int N> T<N> Make(B<N> box) { return T<N>::Splat(0); }
        void F(Derived derived) {
          Tile t = Taller<Tile>::Type::Splat(0);  // expect: matrix-conversion "has shape 32x16"
          t = Make(derived);  // expect: matrix-conversion "has shape 8x16"
        }
    """)


def test_a_trait_of_the_header_is_specialised():
    check("""
        struct Fixed { int bits; };
        template <int N> struct Lanes {};
        namespace hlsl {
          template <> struct is_arithmetic<Fixed> { static const bool value = true; };
          template <int N> struct is_vector<Lanes<N> > { static const bool value = N > 1; };
        }
        void F() {
          Tile t = T<hlsl::is_arithmetic<Fixed>::value && hlsl::is_arithmetic<int>::value ? 16 : 8>::Splat(0);
          t = T<hlsl::is_vector<Lanes<2> >::value && !hlsl::is_vector<Lanes<1> >::value ? 16 : 8>::Splat(0);
        }
    """)


def test_a_struct_derives_from_a_vector_reference():
    check("""
        template <uint N> struct Bias : VectorRef<ComponentType::F32, N> { uint layer; };
        struct Short : Bias<8> { void Bind() { Buf = In; Offset = 0; } };
        void F(Matrix<ComponentType::F32, 16, 16, MatrixUse::A, MatrixScope::Thread> w, vector<float, 16> x) {
          Bias<16> bias = {In, 0, 1};
          x = MultiplyAdd<float>(w, x, bias);
          Short other;
          other.Bind();
          x = MultiplyAdd<float>(w, x, other);  // expect: shape-mismatch "the bias has 8 elements"
        }
    """)
