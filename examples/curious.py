"""An agent of your own: askfirst run --suite starter --agent examples/curious.py --model MODEL"""

from askfirst import Brief, Model, Tools


async def run(brief: Brief, tools: Tools, model: Model) -> None:
    notes = f"Request: {brief.request}\n\nRows:\n{await tools.inspect_data(n_samples=8)}"
    for number in range(1, brief.budget.questions + 1):
        question = await model.text(
            f"{notes}\n\nAsk the one specific question that matters most now. Say nothing else.",
            stand_in=f"Question {number}?",  # What --rehearse answers. It may be left out.
        )
        notes += f"\n\nQ: {question}\nA: {await tools.ask_user(question)}"
    spec = await model.text(
        f"{notes}\n\nWrite the specification, in well under {brief.budget.words} words."
    )
    await tools.submit_spec(spec)
