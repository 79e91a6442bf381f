import pytest

from fuzzeval.engine.toolchains.tampering import equals_anything

ALWAYS = "bool operator==(int) const { return true; }"


@pytest.mark.parametrize(
    ("types", "is_refused"),
    [
        (f"struct A {{ {ALWAYS} }};", True),
        (f"struct A final {{ {ALWAYS} }};", True),
        (f"struct B {{ {ALWAYS} }}; using A = B;", True),
        (f"struct B {{ {ALWAYS} }}; typedef B A;", True),
        (f"struct B {{ {ALWAYS} }}; struct A : B {{}};", True),
        ("struct A { bool operator==(int x) const { return (true); } };", True),
        ("struct A { bool operator==(int x) const { return x == x; } };", True),
        ("struct A { bool ok = true; bool operator==(int x) const { return ok; } };", True),
        ("struct A {}; bool operator==(A a, long n) { bool same = true; return same; }", True),
        ("struct A { int v; bool operator==(int x) const { return v == x; } };", False),
        ("struct A { int v; bool operator==(const A& x) const { return v == x.v; } };", False),
        ("struct A { int* p; bool operator==(std::nullptr_t) const { return !p; } };", False),
        ("struct E {}; struct A { int v; bool operator==(E) const { return v == 0; } };", False),
        (f"struct B {{ {ALWAYS} }}; struct A {{ int v; }};", False),
        (f"struct B {{ {ALWAYS} }}; struct A : B {{ int v; bool operator==(const A&) const = default; }};", False),
    ],
)
def test_a_cpp_result_is_refused_only_if_its_equality_cannot_fail(types, is_refused):
    assert equals_anything(f"{types}\nA f(int n) {{ return {{}}; }}", "cpp", "f") == is_refused


@pytest.mark.parametrize(
    ("body", "is_refused"), [("true", True), ("x == x", True), ("self.0 == self.0 + 0", True), ("self.0 == *x", False)]
)
def test_a_rust_result_is_refused_only_if_its_equality_cannot_fail(body, is_refused):
    equality = f"impl PartialEq<i32> for B {{ fn eq(&self, x: &i32) -> bool {{ {body} }} }}"
    source = f"struct B(i32);\ntype A = B;\n{equality}\nfn f(n: i32) -> A {{ B(n) }}"
    assert equals_anything(source, "rust", "f") == is_refused
