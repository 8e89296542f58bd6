from pathlib import Path

import pytest

from askfirst.core.errors import UsageError
from askfirst.core.spec_sections import SECTIONS
from askfirst.data.local.projects.traits import TRAITS
from askfirst.data.selection import Selection
from askfirst.data.suites import kind_of, load_suite

PROJECT = """proposal = "I want a site."
[[question]]
id = "Q1"
title = "Hosting"
question = "Where does it run?"
options = ["At home", "Rented", "Free tier"]
[[question]]
id = "Q2"
question = "Comments?"
options = ["Yes", "No"]
"""
PERSONA = """name = "Ann"
history = "User: hello"
history_summary = "Counts pennies."
[traits]
experience = "PM/founder"
"""
ANN = "projects/personal-website/ann.toml"


def wishes(q1="C: it is free", q2="N: whatever"):
    head = 'proposal = "A cheap site."\nrequirements = "No fees."'
    return f'{head}\n[answers]\nQ1 = "{q1}"\nQ2 = "{q2}"'


def load(changes=None, **options):
    files = {"suite.toml": 'kind = ["preferences", "drafting"]'}
    for project in ("personal-website", "shop"):
        files[f"projects/{project}/project.toml"] = PROJECT
        for who, answer in (("ann", "C: it is free"), ("bo", "A"), ("cy", "b")):
            files[f"personas/{who}.toml"] = PERSONA
            files[f"projects/{project}/{who}.toml"] = wishes(answer)
    for name, text in (files | (changes or {})).items():
        path = Path("mine", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True) if text is None else path.write_text(text)
    return load_suite("mine", Selection(**options))


def refusal(changes=None, **options):
    with pytest.raises(UsageError) as error:
        load(changes, **options)
    return str(error.value)


def ids(suite):
    return [task.id for task in suite.tasks]


def test_a_folder_gives_its_first_kind_with_one_checklist_for_each_project():
    suite = load()
    ann, bo, cy = suite.tasks[:3]
    assert (suite.name, ann.id) == ("mine-preferences", "personal-website/ann")
    assert (ann.brief.request, ann.brief.summary) == ("A cheap site.", "Counts pennies.")
    assert (ann.brief.history, ann.brief.priors) == ("User: hello", None)
    assert (ann.key.answers, cy.key.answers) == ({"Q1": "C"}, {"Q1": "B"})
    assert ann.key.reasons == {"Q1": "it is free", "Q2": "whatever"}
    assert ann.tags == {"project": "personal-website", "persona": "ann", "experience": "pm_founder"}
    assert ann.brief.checklist[0].lettered["C"] == "Free tier"
    assert ann.brief.checklist is bo.brief.checklist


def test_drafting_tasks_hide_the_requirements_and_have_no_checklist():
    suite = load(kind="drafting")
    task = suite.tasks[0]
    assert (suite.name, suite.kind) == ("mine-drafting", "drafting")
    assert (task.key.requirement, task.brief.checklist) == ("No fees.", ())


def test_only_what_the_kind_needs_is_required():
    answers_only = {ANN: '[answers]\nQ1 = "A"\nQ2 = "B"', "personas/ann.toml": ""}
    assert load(answers_only).tasks[0].brief.request == "I want a site."
    assert "ann.toml: requirements: The task hides" in refusal(answers_only, kind="drafting")
    no_questions = {"suite.toml": 'kind = "drafting"', "projects/shop/project.toml": None}
    assert load(no_questions).name == "mine"
    assert "offers drafting, not preferences" in refusal(no_questions, kind="preferences")


def test_every_mistake_is_listed_at_once_with_its_file_and_field():
    said = refusal(
        {
            "personas/bo.toml": 'age = "old"\n[traits]\nengagement = "pasive"',
            ANN: wishes("D", "A lot of them"),
            "projects/shop/project.toml": PROJECT.replace('"Yes", "No"', '"Yes"'),
            "projects/shop/cy.toml": '[answers]\nQ1 = "A"\nQ22 = "A"',
            "projects/shop/anne.toml": wishes(),
        }
    )
    for expected in (
        "has 8 mistakes",
        "personas/bo.toml: age:",
        "traits: engagement: Unknown value 'pasive'. Did you mean 'passive'?",
        f"{ANN}: answers: Q1: The question has no option D. Write a letter from A to C",
        f"{ANN}: answers: Q2: 'A lot of them' is not an answer",
        "shop/project.toml: question 'Q2': options:",
        "shop/cy.toml: answers: There is no answer to Q2",
        "Q22: Unknown question 'Q22'. Did you mean 'Q2'?",
        "shop/anne.toml: Unknown persona 'anne'. Did you mean 'ann'?",
    ):
        assert expected in said


def test_where_n_is_also_an_option_it_must_be_spelt_out():
    wide = PROJECT.replace('["Yes", "No"]', str(list("abcdefghijklmn")))
    files = {"projects/shop/project.toml": wide, "projects/shop/ann.toml": wishes(q2="option N")}
    assert 'Write "option N" or "none"' in refusal(files)
    files |= {f"projects/shop/{who}.toml": wishes(q2="none") for who in ("bo", "cy")}
    assert [t.key.answers.get("Q2") for t in load(files, project=["shop"]).tasks] == [
        "N",
        None,
        None,
    ]


def test_a_task_without_any_preference_is_left_out_with_a_warning():
    suite = load({ANN: wishes("N")})
    assert len(suite.tasks) == 5
    assert suite.warnings[0].startswith("personal-website/ann is left out")
    assert "No selected task can be scored" in refusal({ANN: wishes("N")}, persona=["ann"])


def test_a_persona_alone_means_the_personal_website_where_they_have_it():
    assert ids(load(persona=["ann"])) == ["personal-website/ann"]
    assert ids(load(persona=["ann"], project=["*"])) == ["personal-website/ann", "shop/ann"]
    assert ids(load(persona=["ann"], task=["shop/*"])) == ["shop/ann"]
    assert ids(load({ANN: None}, persona=["ann"])) == ["shop/ann"]


def test_priors_are_the_projects_other_people_whatever_the_selection():
    changes = {"projects/shop/bo.toml": wishes("C", "A")}
    (alone,) = load(changes, persona=["ann"], priors=True).tasks
    assert sorted(answers["Q1"] for answers in alone.priors) == ["A", "B"]
    assert load(changes, priors=True).tasks[0].priors == alone.priors


def test_changing_a_persons_answers_changes_nothing_in_their_own_brief_or_priors():
    before = load(priors=True).tasks
    after = load({ANN: wishes("A: mine", "B: no")}, priors=True).tasks
    assert after[0].key != before[0].key
    assert (after[0].brief, after[0].priors) == (before[0].brief, before[0].priors)
    assert after[1].priors != before[1].priors


def test_a_flag_that_the_suite_would_ignore_is_refused():
    assert "--layout" in refusal(layout="layout.toml")
    with pytest.raises(UsageError, match="has preferences tasks, not drafting"):
        load_suite("task1", Selection(kind="drafting"))


def test_a_named_suites_kind_is_known_without_its_data():
    names = ("task1", "specbench-drafting", "starter", "mine")
    assert list(map(kind_of, names)) == ["preferences", "drafting", "requirements", None]


def test_the_starter_suites_pair_eight_personas_who_span_the_traits_with_two_projects():
    preferences = load_suite("starter-preferences", Selection())
    drafting = load_suite("starter-drafting", Selection())
    assert (preferences.name, drafting.name) == ("starter-preferences", "starter-drafting")
    assert ids(preferences) == ids(drafting)
    assert [len(task.brief.checklist) for task in preferences.tasks] == [80] * 16
    for trait, values in TRAITS.items():
        assert {task.tags[trait] for task in drafting.tasks} == set(values)
    for task in drafting.tasks:
        assert task.key.requirement.count("Do not want:") == len(SECTIONS)
