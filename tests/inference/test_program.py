import pytest

from dualdiv.core.errors import InvalidInputError
from dualdiv.inference.plan import Plan
from dualdiv.inference.program import load_program, parse_program

PRIOR = "1.0: !Listens(U, A) ^2"


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("Candidate(U, A) -> Listens(U, A) ^2", "starts with a weight"),
        ("-1: Candidate(U, A) -> Listens(U, A) ^2", "the weight must be"),
        ("nan: Candidate(U, A) -> Listens(U, A) ^2", "the weight must be"),
        ("1: Candidate(U, A) -> Listens(U, A) ^3", "exponent"),
        ("1: Candidate(U, A -> Listens(U, A) ^2", "brackets"),
        ("1: Candidate(U, A) & Prefer(U, A) -> Listens(U, A) ^2", "Did you mean Prefers?"),
        ("1: Candidate(U) -> Listens(U, A) ^2", "Candidate takes (user, item)"),
        ("1: Candidate(U, A) & Tag(A, 3) -> Listens(U, A) ^2", "must be variables or quoted constants"),
        ("1: Candidate(U, A) & Tag(U, T) -> Listens(U, A) ^2", "U stands for both users and items"),
        ("1: Candidate(U, A) & -> Listens(U, A) ^2", "found nothing"),
        ("1: Candidate(U, A) => Listens(U, A) ^2", "expected one atom"),
        ("1: PopularArtist(A) -> Listens(U, A) ^2", "nothing in the body binds U"),
        ("1: SimFriends(U, V) & SimFriends(V, W) & Prefers(W, A) -> Listens(U, A) ^2", "only for the reader"),
        ("1: Prefers(U, B) & Prefers(V, B) & Prefers(V, A) -> Listens(U, A) ^2", "V must come from SimFriends"),
        ("1: Prefers(U, B) & SimArtistsCF(+B, A) -> Listens(U, A) ^2", "must be variables"),
        ("1: Candidate(U, A) -> Prefers(U, A) ^2", "does not mention Wants (or Listens)"),
    ],
)
def test_a_bad_rule_is_reported_with_its_file_line_and_cause(rule, cause):
    with pytest.raises(InvalidInputError) as error:
        parse_program(f"# A comment\n{PRIOR}\n\n{rule}\n", "mine.psl")
    assert str(error.value).startswith("mine.psl, line 4: ")
    assert cause in str(error.value)


def test_a_file_reads_the_same_however_it_was_saved_or_spelled(tmp_path):
    file = tmp_path / "mine.psl"
    text = "// Friends\r\n 2 : listens(U,A) << PREFERS(V,A) && SimFriends(U,V) ^2\r\n1.0: ~Listens(U,A)^2"
    file.write_bytes(text.encode("utf-8-sig"))
    plan = Plan(load_program(str(file)))
    assert not plan.obstacles
    assert [(rule.weight, rule.is_prior) for rule in plan.rules] == [(2, False), (1, True)]
    assert (plan.rules[0].style.name, plan.rules[1].style) == ("friends", None)
    assert plan.program.rules[0].description == "Friends"


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("1: SimArtistsCF(A, B) & Listens(U, B) -> Listens(U, A) ^2", "Listens(U, B) in its body"),
        ("1: Candidate(U, A) & PopularArtist(A) -> Listens(U, A)", "linear"),
        ("Listens(U, +A) <= 5 .", "arithmetic"),
        ("Dislikes(U, A) -> !Listens(U, A) .", "hard constraint"),
        ("1: Candidate(U, A) & Popularity(A) -> !Listens(U, A) ^2", "soft body"),
        ("1: Candidate(U, A) & Tag(A, T) -> Listens(U, A) ^2", "simple paths"),
    ],
)
def test_a_rule_outside_the_native_fragment_says_why(rule, cause):
    (obstacle,) = Plan(parse_program(f"{PRIOR}\n{rule}", "mine.psl")).obstacles
    assert obstacle.startswith("mine.psl, line 2: ")
    assert cause in obstacle


def test_the_paper_has_eight_native_rules_and_seven_styles():
    plan = Plan(load_program("paper"))
    assert (len(plan.rules), plan.obstacles, plan.is_paper) == (8, [], True)
    assert len({rule.style for rule in plan.rules} - {None}) == 7


def test_an_unknown_model_lists_the_known_ones():
    with pytest.raises(InvalidInputError, match="collective, hybrid, paper"):
        load_program("papre")
