from fuzzeval.tui.text.marks import Cover

WRONG = "def total(items):\n    t = 0\n    for item in items:\n        t += abs(item)\n    return t\n"


async def traced(user):
    tracer = user.app.screen.sandbox.tracer
    await user.until(lambda: tracer.selected and tracer.selected.trace)
    await user.settle()
    return tracer.selected.trace


async def test_a_failure_is_traced_by_itself_stepped_through_and_traced_again_at_each_save(drive, ungraded, tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(WRONG)
    async with drive(ungraded) as user:
        await user.press("r", "o")
        await user.paste(str(path))
        await user.press("enter")
        await user.idle()
        await user.press("n", *"[-4]", "enter")
        await user.until("It returns at line 5")
        await user.press("left")
        await user.until("◂ returns 4")
        assert "item = -4" in user.text  # The source and the variables fit a small terminal together.
        await user.press("left", "left")
        await user.until("t = 4  was 0")
        pane = user.app.screen.sandbox
        assert {line: mark.cover for line, mark in pane.program.marks.items()} == {
            2: Cover.RAN,
            3: Cover.NEXT,
            4: Cover.RAN,
            5: Cover.RAN,
        }
        path.write_text(WRONG.replace("abs(item)", "item if item > -4 else 1 // 0"))
        await user.until("◂ where it raised")
        await user.press("g")
        await user.until("Select an input that fails")
        assert not pane.program.marks


async def test_a_timeout_shows_its_cause_and_its_hot_lines(drive, ungraded):
    async with drive(ungraded, (160, 45)) as user:
        await user.press("r")
        await user.idle()
        await user.paste("def total(items):\r    at = 0\r    while at < len(items):\r        at *= 2\r    return 0\r")
        trace = await traced(user)
        assert "! never ends" in user.text and "at = 0" in user.text
        assert user.app.screen.sandbox.program.heat == trace.heat and trace.heat[4] > 1000
