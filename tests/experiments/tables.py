"""Reading numbers back from an experiment's table."""


def number(cell):
    """The first number of a cell, such as 3.1 of `3.1 ± 0.2`."""
    return float(cell.split()[0].rstrip("%").replace(",", ""))


def column(table, index=0):
    """One column by row, less the rows that leave it empty."""
    return {label: number(cells[index]) for label, cells in table.items() if cells[index]}
