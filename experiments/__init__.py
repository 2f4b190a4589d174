"""One module per table or benchmark. `runner` says what a module provides, and runs it."""

EXPERIMENTS = (
    "table1",
    "table2",
    "table3",
    "table4",
    "losses",
    "cross-validation",
    "theorem",
    "ablation",
    "readability",
    "languages",
    "optimality",
    "sb3-tuning",
    "agents",
    "cross-input",
    "april",
    "april-gap",
    "preferences",
    "speed",
    "scaling",
)
