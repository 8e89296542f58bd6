import re

import pytest
from cases import connected, job

from askfirst.core.types.task import Rows

pytestmark = pytest.mark.anyio


def names(text):
    return re.findall(r"(?:def|non)-\d", text)


async def test_no_row_is_shown_twice():
    async with connected() as call:
        seen = [name for _ in range(4) for name in names(await call("inspect_data"))]
        assert "every row" in await call("inspect_data")
    assert len(seen) == len(set(seen)) == 10


async def test_all_arms_meet_the_same_rows_and_another_repeat_does_not():
    async def first(the_job):
        async with connected(the_job) as call:
            return names(await call("inspect_data", n_samples=5))

    assert await first(job()) == await first(job(turns=9)) != await first(job(repeat=1))


async def test_split_and_query_choose_the_rows():
    async with connected() as call:
        assert names(await call("inspect_data", query="show NON-4 please")) == ["non-4"]
        assert "REFUSED No unseen row" in await call("inspect_data", query="absent")
        defining = await call("inspect_data", split="defining", n_samples=9)
    assert sorted(names(defining)) == ["def-0", "def-1", "def-2"]


async def test_an_arm_kept_to_the_non_defining_rows_cannot_reach_the_others():
    async with connected(job(rows="non-defining")) as call:
        shown = await call("inspect_data", split="defining", n_samples=10)
    assert sorted(names(shown)) == [f"non-{n}" for n in range(7)]
    assert "No defining rows are on offer" in shown


async def test_inspections_run_out_and_unseen_rows_cannot_be_read_by_number():
    async with connected(job(inspections=1)) as call:
        shown = re.findall(r"Row (\d+)", await call("inspect_data"))
        assert "No inspections are left" in await call("inspect_data")
        unseen = next(n for n in range(1, 11) if str(n) not in shown)
        assert "not been shown" in await call("inspect_data", row=unseen)
        assert names(await call("inspect_data", row=shown[0]))


async def test_a_cut_field_says_so_and_can_be_read_to_its_end():
    text = "".join(f"{n}é漢," for n in range(6000))
    async with connected(job(Rows(non_defining=({"text": text},)), inspections=1)) as call:
        result, whole = await call("inspect_data"), ""
        while cut := re.search(r"text: (.*)\n\[Cut at \d+ .* offset=(\d+)\]", result):
            whole += cut[1]
            result = await call("inspect_data", row=1, field="text", offset=cut[2])
            assert len(result.encode()) < 25_000
    assert whole + result.removeprefix("text: ") == text


@pytest.mark.parametrize(("columns", "length"), [(2, 100_000), (40, 3_000), (5_000, 10)])
async def test_every_result_is_under_25_kb(columns, length):
    rows = tuple({f"c{n}": "🙂" * length for n in range(columns)} for _ in range(12))
    async with connected(job(Rows(non_defining=rows))) as call:
        result = await call("inspect_data", n_samples=1000)
    assert result.count("## Row") == 10
    assert len(result.encode()) < 25_000
