from textual.app import App

from fuzzeval.tui.widgets.table import Column, Table, arrange


class Numbers(App):
    CSS = "Table { height: 1fr; padding: 1; }"

    def __init__(self):
        super().__init__()
        self.formatted = set()
        columns = [Column("number", 8, self.cell, lambda number: -number)]
        self.table = Table(columns, key=lambda number: number, text=str, id="numbers", empty="None yet.")

    def cell(self, number):
        self.formatted.add(number)
        return [(str(number), "")]

    def compose(self):
        yield self.table

    def shown(self):
        return [strip.text[1:-1].strip() for strip in self.screen._compositor.render_strips()[1:-1]]


async def test_a_long_list_formats_only_what_is_seen_and_holds_still():
    app = Numbers()
    async with app.run_test(size=(50, 10)) as pilot:
        assert "Loading…" in app.shown()
        app.table.set_rows([])
        assert "None yet." in app.shown()
        app.table.set_rows(range(100, 20_000))
        await pilot.pause()
        await pilot.press("G", "k")
        before = app.shown()
        assert before[-2:] == ["▌19998", "19999"]
        app.table.set_rows(range(30_000))
        await pilot.pause()
        assert app.shown() == before
        assert len(app.formatted) < 50


async def test_the_mouse_selects_and_sorts():
    app = Numbers()
    async with app.run_test(size=(50, 10)) as pilot:
        app.table.set_rows(range(5))
        await pilot.click(Table, offset=(4, 4))
        assert app.table.selected == 2
        await pilot.click(Table, offset=(4, 1))
        assert app.shown()[:3] == ["▾number", "▌4", "3"]


def test_spare_columns_go_first_and_the_rest_share_the_room():
    columns = [Column("a", 5, list), Column("b", 5, list, spare=2), Column("c", 5, list, grow=1, spare=1)]

    def widths(room, **wanted):
        return {column.title: size for column, size in arrange(columns, wanted, room)}

    assert widths(25) == {"a": 5, "b": 5, "c": 11}
    assert widths(15) == {"a": 5, "c": 8}
    assert widths(8, a=20) == {"a": 8}
