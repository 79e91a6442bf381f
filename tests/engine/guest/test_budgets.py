from fuzzeval.engine.guest.python.budgets import CallBudget


def limits_after_overruns(budget, count):
    return [budget.ran_out(of_time=False) and budget.steps for _ in range(count)]


def test_each_call_that_runs_out_halves_the_steps_down_to_the_least():
    assert limits_after_overruns(CallBudget(1000, 100, least=20), 5) == [100, 50, 25, 20, 20]
    assert limits_after_overruns(CallBudget(1000, 100), 3) == [100, 100, 100]


def test_a_program_keeps_room_for_calls_like_those_that_ended():
    budget = CallBudget(1000, 100, least=20)
    budget.ended(4)
    assert limits_after_overruns(budget, 4) == [100, 50, 40, 40]
    budget.ended(30)
    assert budget.steps == 100


def test_a_few_calls_that_run_out_of_time_end_the_rest():
    budget, hopeless = CallBudget(1000, 100, step_s=1.0), []
    for _ in range(6):
        budget.ended(1)
        budget.ran_out(of_time=True)
        hopeless.append(budget.is_hopeless)
    assert hopeless == [False] * 5 + [True]
