"""How well `quality` predicts people's ratings, and what reading as a text costs."""
