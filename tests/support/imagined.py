"""A model that answers `imagine`'s prompts with people of two camps."""

import re


def text_of(request):
    return "\n".join(message["content"] for message in request["messages"])


def wants_people(request):
    return re.search(r"Describe (\d+) different people", text_of(request))


def in_two_camps(request):
    """People toss a coin for a `Coin`, and follow their camp on anything else."""
    if wanted := wants_people(request):
        return {"descriptions": [f"Of camp {n % 2}, seat {n}." for n in range(int(wanted[1]))]}
    questions = re.findall(r"^(\d+)\. (.*)", text_of(request), re.MULTILINE)

    def answers(person):
        for number, question in questions:
            place = int(re.sub(r"\D", "", question) or 0)
            side = person >> (place + 1) if "Coin" in question else person + place
            yield f"{number}{'AB'[side % 2]}"

    people = map(int, re.findall(r"^Person (\d+):", text_of(request), re.MULTILINE))
    return {"sheets": [{"person": n, "answers": " ".join(answers(n))} for n in people]}
