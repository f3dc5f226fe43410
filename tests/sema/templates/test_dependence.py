"""A template needs `template` and `typename` exactly where DXC does."""

from tests.sema.tiles import check


def test_a_dependent_matrix_needs_template():
    check("""
        template <int N, typename X> void F(X given) {
          const int Rows = 2 * N;
          using Own = T<Rows>;
          Own own = Own::Load<128>(In, 0, 64, RM);  // expect: dependent-name "`Load<...>` needs `template`"
          own.Store<128>(Out, 0, 64, RM);  // expect: dependent-name
          given.Cast<ComponentType::F16>().Store(Out, 0, 64, RM);  // expect: dependent-name
          T<N>::Splat(0).Store<128>(Out, 0, 64, RM);  // expect: dependent-name
        }
        template <int N> struct Holder {
          T<N> tiles[2];
          void Save() { tiles[0].Store<128>(Out, 0, 64, RM); }  // expect: dependent-name
        };
        void G(Tile t, Holder<8> h) { F<4>(t); F<8>(t); h.Save(); }
    """)


def test_a_dependent_type_needs_typename():
    check("""
        template <int N> struct Traits { using Type = T<N>; void F(T<N> t) { Traits<N>::Type own = t; } };
        template <int N> void F(T<N> t) {
          Traits<N>::Type bare = t;  // expect: dependent-name "needs `typename`"
          using Bare = Traits<N>::Type;  // expect: dependent-name
          const typename Traits<N>::Type said = t;
          Traits<16>::Type fixed = Tile::Splat(0);
        }
        void G(Tile t, Traits<16> traits) { F(t); traits.F(t); }
    """)


def test_what_does_not_depend_needs_no_keyword():
    check("""
        #define TEMPLATE template
        template <int N> using Same = Tile;
        template <int N> struct Base { using Type = T<N>; static void F(); };
        template <> void Base<8>::F() { Type::Load<128>(In, 0, 64, RM).Store<128>(Out, 0, 64, RM); }
        template <int N> void F(Tile t, Same<N> same, T<N> own) {
          t.Store<128>(Out, N * 128, 64, RM);
          same.Store<128>(Out, 0, 64, RM);
          Tile::Splat(N).Store<128>(Out, 0, 64, RM);
          own.TEMPLATE
             Store<128>(Out, 0, 64, RM);
        }
        void G(Tile t) { F<16>(t, t, t); Base<8>::F(); }
    """)


def test_the_fix_inserts_the_keyword():
    analysis = check("""
        template <typename X> void F(X t) { t.Store<128>(Out, 0, 64, RM); }  // expect: dependent-name
        void G(Tile t) { F(t); }
    """)
    (edit,) = analysis.diagnostics[0].fix.edits
    assert (edit.span.text, edit.text) == ("Store<128>", "template Store<128>")
