import pexpect
from cases import ASKFIRST, BAKERY, stored


def test_a_person_plays_the_agent_at_a_terminal():
    line = [*ASKFIRST[1:], "run", *BAKERY.split(), "--agent", "human", "--out", "run"]
    with pexpect.spawn(ASKFIRST[0], line, timeout=60, encoding="utf-8") as terminal:
        for expected, typed in [
            ("5 questions left", "Should we bake any spare?"),
            ("seven percent", "/inspect"),
            ("## Row", "/submit absent.md"),
            ("Cannot read", "/submit"),
            ("one dot", "Bake 7 percent extra.\n."),
        ]:
            terminal.expect_exact(expected)
            terminal.sendline(typed)
        terminal.expect(pexpect.EOF)
    (episode,) = stored()
    assert [event.type for event in episode.events] == ["listed", "asked", "inspected", "submitted"]
    assert episode.metrics["recall"] > 0
