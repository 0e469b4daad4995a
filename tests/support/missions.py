"""A mission that is made up, in the format of pi-missions."""

import json

FEATURE = {
    "id": "F2",
    "title": "Café prices",
    "description": "Add tax.\nRound it.",
    "status": "running",
}
MISSION = {
    "id": "shop",
    "title": "Open the shop",
    "status": "running",
    "milestones": [
        {"id": "M1", "title": "Stock", "features": [{"id": "F1", "title": "Shelves"}]},
        {
            "id": "M2",
            "title": "Till",
            "objective": "Take money.",
            "validation": "Run the secret shopper.",
            "features": [FEATURE],
        },
    ],
}
FILES = {
    "mission.json": json.dumps(MISSION, indent=2, ensure_ascii=False),
    "plan/objective.md": "# Objective\n\nSell coffee.\n",
    "skills/worker/SKILL.md": "Wash your hands.\nThen work.\n",
    "skills/validator-scrutiny/SKILL.md": "Count the beans.\n",
    "runs/1-worker-F2/run-ownership.json": '{"kind": "worker", "itemId": "F2"}',
}


def lay_out(folder, changed=None, save=str.encode):
    for name, text in (FILES | (changed or {})).items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text if isinstance(text, bytes) else save(text))
    return folder / "runs/1-worker-F2"


def prompt_for(directory, repo):
    """It has the opening and the labels of the runner's prompt to a worker."""
    return (
        "Use the mission-worker skill.\n\n"
        f"Mission directory: {directory.parents[1]}\nRun directory: {directory}\n"
        f"Target repository cwd: {repo}\nFeature: F2 - Café prices\n\n"
        "Feature description:\nRun directory: /only/words"
    )
