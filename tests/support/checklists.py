"""A small checklist, and an agent that gets an item of it into each common bin."""

from pathlib import Path

QUESTIONS = {
    "colour": ["Red", "Blue"],
    "size": ["Small", "Large"],
    "shape": ["Round", "Square"],
    "paper": ["Matt", "Gloss"],
    "font": ["Serif", "Sans"],
}
ANSWERS = '[answers]\nQ1 = "B"\nQ2 = "B"\nQ3 = "B"\nQ4 = "A"\nQ5 = "N"\n'
AGENT = """
async def run(brief, tools, model):
    for item in brief.checklist[:2]:
        await tools.ask_user(item.question, item=item.id)
    await tools.submit_spec({"Q1": "A", "Q2": "B", "Q3": "A", "Q4": "A", "Q5": "A"})
"""
CHECKLIST_GROUPS = [
    "Wrong, contradicted: 1",
    "Wrong, never asked: 1",
    "Right, learnt: 1",
    "Right, guessed: 1",
    "No preference: 1",
]
"""The headings of that agent's episode."""


def play_checklist(askfirst, *other_agents):
    """Stores the episodes in the folder `run`."""
    items = "".join(
        f'[[question]]\nid = "Q{number}"\ntitle = "Style: {topic}"\n'
        f'question = "Which {topic}?"\noptions = {options}\n'
        for number, (topic, options) in enumerate(QUESTIONS.items(), start=1)
    )
    files = {
        "cards/suite.toml": 'kind = "preferences"',
        "cards/personas/ana.toml": 'name = "Ana"',
        "cards/projects/card/project.toml": f'proposal = "A card."\n{items}',
        "cards/projects/card/ana.toml": ANSWERS,
        "mistaken.py": AGENT,
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    agents = ",".join(["mistaken.py", *other_agents])
    done = askfirst(f"run --suite cards --agent {agents} --out run")
    assert done.code == 0, done.err
