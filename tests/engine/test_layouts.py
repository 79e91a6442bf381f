import random

import pytest

from fuzzeval.engine.guest.inputs.stdin.layout import Layout
from fuzzeval.engine.layouts.reader import NoLayout, layout_of

CASES = [
    ("N\nA_0 A_1 \\ldots A_{2N}", "1\n4 5 6\n", {"N": 1, "A": [4, 5, 6]}),
    ("N M\nu_1 v_1\n:\nu_M v_M", "3 2\n1 2\n2 3\n", {"N": 3, "M": 2, "u": [1, 2], "v": [2, 3]}),
    (
        "H W\nC_{1,1}C_{1,2}\\dots C_{1,W}\n\\vdots\nC_{H,1}C_{H,2}\\dots C_{H,W}",
        "1 2\n#.\n",
        {"H": 1, "W": 2, "C": ["#."]},
    ),
    ("N\nB_{1,1}\nB_{2,1} B_{2,2}\n\\vdots\nB_{N,1} \\ldots B_{N,N}", "2\n7\n8 9\n", {"N": 2, "B": [[7], [8, 9]]}),
    ("N\nD_{1,2} \\ldots D_{1,N}\n\\vdots\nD_{N-1,N}", "3\n7 8\n9\n", {"N": 3, "D": [[7, 8], [9]]}),
    (
        "N\nL_1\nX_{1,1} ... X_{1,L_1}\n\\vdots\nL_N\nX_{N,1} ... X_{N,L_N}",
        "1\n2\n5 6\n",
        {"N": 1, "L": [2], "X": [[5, 6]]},
    ),
    (
        "N\nE_{1,1,1} ... E_{1,1,N}\n...\nE_{1,N,1} ... E_{1,N,N}\n...\nE_{N,N,1} ... E_{N,N,N}",
        "2\n1 2\n3 4\n5 6\n7 8\n",
        {"N": 2, "E": [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]},
    ),
    ("N\np_1 q_1 \\ldots p_N q_N", "2\n1 2 3 4\n", {"N": 2, "p": [1, 3], "q": [2, 4]}),
    ("V_1\nV_2\n\\vdots\nV_K", "5\n0\n", {"K": 2, "V": [5, 0]}),
    ("x_A y_A R'", "1 2 0.50\n", {"x_A": 1, "y_A": 2, "R_": 0.5}),
    (
        "T\ncase_1\n\\vdots\ncase_T\nEach case has this format:\nN\nS",
        "1\n2\nab\n",
        {"T": 1, "#cases": [{"#form": 0, "N": 2, "S": "ab"}]},
    ),
    ("Line 1: N. Line 2: N space-separated integers h_1, ..., h_N.", "2\n4 9\n", {"N": 2, "h": [4, 9]}),
    ("The first line has two integers w and h. The second has an integer k.", "2 1\n7\n", {"w": 2, "h": 1, "k": 7}),
    ("The first line has an integer n. The second has n integers b1, b2, ..., bn.", "2\n4 9\n", {"n": 2, "b": [4, 9]}),
    ("The only line contains three integers c_1, c_2, c_3.", "2 5 5\n", {"c": [2, 5, 5]}),
    ("The only line contains a string t of digits.", "120\n", {"t": "120"}),
    (
        "The first line has an integer m. Each of the next m lines contains two integers x_i and y_i.",
        "2\n1 2\n3 4\n",
        {"m": 2, "x": [1, 3], "y": [2, 4]},
    ),
    ("Three lines each have three characters.", "..o\n.o.\no..\n", {"_1": ["..o", ".o.", "o.."]}),
]


@pytest.mark.parametrize(("section", "example", "values"), CASES)
def test_an_example_is_read_into_named_values_and_written_back(section, example, values):
    layout = Layout.of(layout_of(f"A story.\n\nInput\n\n{section}\n\nOutput\n\nA number.", (example,)).plain())
    assert layout.values(example) == values
    assert layout.text(values) == example


def test_any_section_gives_no_layout_or_one_that_reads_the_example():
    rng = random.Random(1)
    symbols = [
        "N",
        "M",
        "A_1",
        "A_N",
        "A_{N,M}",
        "A_{1,1}",
        "A_{(}",
        "...",
        "\n",
        "\n",
        "\\vdots\n",
        "query_1",
        "1",
        "if",
    ]
    for _ in range(80):
        section = " ".join(rng.choices(symbols, k=rng.randint(1, 9)))
        example = rng.choice(["2\n1 2\n", "1 1\n3\n", "2\n"])
        try:
            assert layout_of(f"Input\n{section}", (example,)).values(example)
        except NoLayout:
            continue
