"""One module per table or benchmark. `harness.experiment` says what a module provides."""

EXPERIMENTS = {
    "table1": "paper.table1",
    "table2": "paper.table2",
    "table3": "paper.table3",
    "table4": "paper.table4",
    "rankers-gap": "paper.rankers_gap",
    "losses": "paper.losses",
    "cross-validation": "paper.cross_validation",
    "theorem": "paper.theorem",
    "ablation": "quality.ablation",
    "readability": "quality.readability",
    "languages": "quality.languages",
    "optimality": "agents.optimality",
    "sb3-tuning": "agents.sb3_tuning",
    "agents": "agents.comparison",
    "cross-input": "agents.cross_input",
    "april": "preferences.april",
    "april-gap": "preferences.april_gap",
    "preferences": "preferences.answers",
    "speed": "speed.benchmark",
    "scaling": "speed.scaling",
}
