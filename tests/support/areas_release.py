"""The files of a small release in AREAs-Lab's layout."""

from askfirst.data.areas.quality_filter import DIMENSIONS

ELI5, BILLSUM = "Pavithree/eli5", "FiscalNote/billsum"
TASKS = f"data_synthesized/{ELI5}/synthesized_output.json"
GOLD = f"data_synthesized/{ELI5}/ground_truth_decompose.json"
ROWS = f"data_sampled/{ELI5}/data_sampled.json"
BRIEF, LINKS = "Keep every answer brief.", "Strip the link markers."
REQUIREMENT = r"Keep every answer brief.\nStrip the link markers, such as '\n_URL_0_'."


def task(number):
    return {
        "task_id": number,
        "difficulty": ["Medium", "High"][number - 1],
        "task_requirement": REQUIREMENT,
        "data_columns": ["no_such_column"],
        "elevator_pitch_summary": f"Pitch {number}",
        "deep_dive_summary": f"Deep dive {number}",
    }


def user(*tasks, scores=((5,) * 6,)):
    said = {
        f"validator-{n}": given and {"scores": dict(zip(DIMENSIONS, given, strict=True))}
        for n, given in enumerate(scores)
    }
    return {
        "user_info": {
            "role": "Teacher",
            "competency_matrix": {"proficiencies": ["Plain words."], "limitations": ["No SQL"]},
            "business_motivation": "Shorter lessons.",
            "potential_tasks": [{"task_name": "A brainstormed idea"}],
        },
        "tasks_info": list(tasks),
        "validation_results": {f"task_{info['task_id']}": said for info in tasks},
    }


def release(dataset=ELI5):
    return {
        TASKS.replace(ELI5, dataset): {
            "prompt": {"evaluating": "A secret prompt"},
            "user_10": user(task(2)),
            "user_3": {"user_info": None, "tasks_info": None, "validation_results": {}},
            "user_2": user(task(2), task(1)),
        },
        ROWS.replace(ELI5, dataset): {
            "defining_instances": [{"Unnamed: 0": 7, "selftext": float("nan"), "by": "['A' 'B']"}],
            "non_defining_instances": [{"title": "Half an emoji \ud83d"}],
        },
        GOLD.replace(ELI5, dataset): {},
        f"data_synthesized/{dataset}/data_analysis.json": "{'is_text': False",
        f"data_synthesized/{dataset}/sample_analysis.json": [],
    }
