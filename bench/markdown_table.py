"""Prints results as Markdown tables, a row at a time."""


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_head(*titles: object) -> None:
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")
