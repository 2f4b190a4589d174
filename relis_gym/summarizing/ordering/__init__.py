"""Make the default's sentences read as a text: their order, and a choice among near equals."""
