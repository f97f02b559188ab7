"""Chapter 18. Parquet, Arrow and Polars."""

import numpy as np
import pandas as pd

from course_lib.figures import num
from course_lib.problems import Chart, Choice, Code, Generator, Number, Plot, Printed, Written, pick, problem


@problem("What makes it possible?", "recall")
def what_makes_it_possible(rng: Generator) -> Choice:
    rows, columns = pick(rng, ["sales", "flights", "loans"]), rng.integers(12, 40)
    # For each idea: something that it explains, and what it is.
    ideas = {
        "The footer of a Parquet file": (
            f"You learn the names and types of all {columns} columns of a huge file of {rows}, without decoding a row.",
            "The footer records each column's name, type and position in the file.",
        ),
        "The Arrow layout in memory": (
            f"One library hands {columns} numeric columns of {rows} to another, and no value is copied.",
            "Arrow gives a column the same bytes in each library, so that they can share it.",
        ),
        "The plan of a lazy query": (
            f"A long calculation on a file of {rows} loads only 3 of {columns} columns, though you gave no list.",
            "A lazy query sees all of its steps first, and works out which columns they need.",
        ),
        "The dictionary of a column": (
            f"A column of {rows} holds {columns} long city names in random order, yet takes under a byte a row.",
            "A dictionary stores each distinct value once, and the rows hold only short codes.",
        ),
    }
    right = pick(rng, list(ideas))
    return Choice(
        f"{ideas[right][0]} What makes this possible?",
        answer=right,
        wrong=[(name, f"That has another job. {job}") for name, (_, job) in ideas.items() if name != right],
        solution=ideas[right][1],
    )


@problem("The size of an encoded column", "apply")
def encoded_size(rng: Generator) -> Number:
    bits = rng.integers(3, 7)
    k = rng.integers(2 ** (bits - 1) + 1, 2**bits)
    rows, length = 8 * rng.integers(2, 13), rng.integers(12, 21)
    size = rows * bits / 8
    return Number(
        f"A made-up table has {rows} million rows. One column holds the names of {k} shops, in random order. As text, "
        f"each name takes {length} bytes. The column is stored with a dictionary and bit packing, and nothing else.",
        "How many MB do its codes take? An MB is a million bytes.",
        answer=int(size),
        digits=0,
        unit="MB",
        wrong=[
            (8 * size, "That is in millions of bits. A byte has 8 bits."),
            (rows * (bits - 1) / 8, f"{bits - 1} bits give only {2 ** (bits - 1)} codes. Round the bits up."),
            (rows * k / 8, "That is a bit for each shop in each row. But $b$ bits can tell $2^b$ codes apart."),
            (rows * length, "That is the plain text. The dictionary stores each name only once."),
        ],
        solution=f"{bits - 1} bits give {2 ** (bits - 1)} codes, which is too few, and {bits} bits give {2**bits}. So "
        f"the codes take {rows} million × {bits} / 8 bytes, or {num(size, 0)} MB. The length of the names matters "
        f"only for the dictionary, which takes about {num(k * length, 0)} bytes.",
    )


@problem("Following a query", "interpret")
def following_a_query(rng: Generator) -> Number:
    shop, kg = np.array(list("AAAABBB")), np.r_[rng.choice(np.arange(2, 13), 4, replace=False), rng.integers(2, 13, 3)]
    dollars = kg * rng.integers(3, 10, 7) + rng.integers(0, 3, 7)
    limit, (asked, other) = kg[:4].min(), rng.permutation(["A", "B"])
    mine = shop == "A"
    kept, order = mine & (kg > limit), rng.permutation(7)
    sales = pd.DataFrame({"shop": np.where(mine, asked, other)[order], "kg": kg[order], "dollars": dollars[order]})

    def ratio(rows: np.ndarray) -> float:
        return dollars[rows].sum() / kg[rows].sum()

    return Number(
        "The file `sales.parquet` holds these rows.",
        Printed(sales),
        Code(f"""
            kg, dollars = pl.col("kg"), pl.col("dollars")
            (
                pl.scan_parquet("sales.parquet")
                .filter(kg > {limit})
                .group_by("shop")
                .agg(price=dollars.sum() / kg.sum())
                .collect()
            )
        """),
        f"What is `price` for shop {asked} in the result?",
        answer=ratio(kept),
        digits=2,
        wrong=[
            (ratio(mine), f"The filter comes first, and drops the row with exactly {limit} kg."),
            ((dollars / kg)[kept].mean(), "That is the mean of the rows' ratios. The query divides two sums."),
            (ratio(kg > limit), "That mixes the two shops. After `group_by`, each sum is taken within one shop."),
        ],
        solution=f"The filter keeps three rows of shop {asked}. Their dollars add up to {dollars[kept].sum()} and "
        f"their weights to {kg[kept].sum()} kg, so the price is {num(ratio(kept))}.",
    )


@problem("Which column suits which trick?", "interpret")
def column_and_trick(rng: Generator) -> Choice:
    steps = np.repeat(rng.permutation([2, 9, 15, 21, 28]), rng.multinomial(10, [0.2] * 5) + 4)
    columns = [
        steps,
        rng.choice(rng.choice([4, 12, 19, 27], 2, replace=False), 30),
        rng.choice([3, 11, 19, 27], 30),
        rng.permutation(30) + 1,
    ]
    columns = [columns[k] for k in rng.permutation(4)]
    distinct = np.array([len(set(column)) for column in columns])
    runs = np.array([1 + np.count_nonzero(np.diff(column)) for column in columns])
    question, score, rule = pick(
        rng,
        [
            ("needs the fewest pairs in run-length encoding", runs, "Each run of equal neighbours takes one pair."),
            (
                "needs the fewest bits a row with a dictionary and bit packing alone",
                distinct,
                "The bits of a code depend on the number of distinct values, and not on their order.",
            ),
            ("gains least from a dictionary", -distinct, "A dictionary helps only if values repeat."),
        ],
    )
    facts = [f"has {d} distinct values in {r} runs" for d, r in zip(distinct, runs, strict=True)]
    names, right = [f"Column {letter}" for letter in "ABCD"], score.argmin()
    charts = [
        Chart("Row", "Value", title=name, ylim=(0, 32)).points(np.arange(1, 31), column)
        for name, column in zip(names, columns, strict=True)
    ]
    return Choice(
        "Each plot shows the 30 values of one column, in the order in which they are stored.",
        Plot(
            *charts,
            alt=" ".join(f"{name} {fact}." for name, fact in zip(names, facts, strict=True)),
            shows={
                "2, 4, 5 and 30 distinct values": sorted(distinct) == [2, 4, 5, 30],
                "only one column has long runs": np.sort(runs)[1] > 13,
            },
        ),
        f"Which column {question}?",
        answer=names[right],
        wrong=[(names[k], f"It {facts[k]}. {rule}") for k in range(4) if k != right],
        solution=f"{rule} {names[right]} {facts[right]}.",
    )


@problem("How much of the file is read?", "transfer")
def bytes_read(rng: Generator) -> Number:
    names = ["time", "shop", "item", "price", "kg", "tax"]
    bits = np.array([rng.integers(*ends) for ends in [(20, 27), (4, 8), (9, 14), (12, 19), (6, 12), (2, 5)]])
    rows, key, (tested, summed) = 8 * rng.integers(3, 13), rng.integers(1, 3), rng.permutation([3, 4, 5])[:2]
    chart = Chart("Column", "Bits a row in the file", xticks=dict(enumerate(names)), ylim=(0, 30)).bars(range(6), bits)
    for place, height in enumerate(bits):
        chart.text(place, height, str(height))
    used = bits[[tested, key, summed]]
    size = rows * used.sum() // 8
    return Number(
        f"A Parquet file has {rows} million rows. The plot shows the room that each of its columns takes.",
        Plot(
            chart,
            alt="Bits a row: " + ", ".join(f"{name} {b}" for name, b in zip(names, bits, strict=True)) + ".",
            shows={"the columns differ in size": np.ptp(bits) > 10},
        ),
        Code(f"""
            (
                pl.scan_parquet("sales.parquet")
                .filter(pl.col("{names[tested]}") > 2)
                .group_by("{names[key]}")
                .agg(pl.col("{names[summed]}").mean())
                .collect()
            )
        """),
        "Rows that pass the filter are found all through the file. How many MB of the file must this query read? "
        "An MB is a million bytes.",
        answer=size,
        digits=0,
        unit="MB",
        wrong=[
            (rows * used[1:].sum() / 8, f"`{names[tested]}` is not in the result, but the filter has to read it."),
            (rows * bits.sum() / 8, "That is the whole file. A lazy query skips the columns that no step uses."),
            (rows * used.sum(), "That is in millions of bits. A byte has 8 bits."),
            (rows * bits.sum() / 16, "That is half of the file, for three columns of six. But they differ in size."),
        ],
        solution=f"The query uses `{names[tested]}`, `{names[key]}` and `{names[summed]}`, and skips the rest. They "
        f"take {' + '.join(map(str, used))} = {used.sum()} bits a row. That makes {rows} million × {used.sum()} / 8 "
        f"bytes, or {size} MB.",
    )


@problem("A small file that does not fit", "transfer")
def small_file(rng: Generator) -> Written:
    rows, columns, needed = 25 * rng.integers(5, 9), rng.integers(24, 41), rng.integers(2, 5)
    what = pick(rng, ["weather readings", "card payments", "website visits"])
    whole, part = 8 * rows * columns / 1000, 8 * rows * needed / 1000
    disk = whole / rng.uniform(7, 10)
    return Written(
        f"Suppose that a Parquet file of {what} takes {num(disk, 1)} GB. It has {rows} million rows and {columns} "
        f"columns of 64-bit numbers, and a colleague needs {needed} of them. On a laptop with 16 GB of memory, "
        "`pl.read_parquet(path)` fails. The colleague says: “The file is small enough, so it must be damaged. I will "
        "ask for it as CSV.”",
        "In three or four sentences, explain the failure with a number, judge the plan, and give a better one. "
        "A GB is a billion bytes.",
        solution=f"The file is encoded and compressed, but in memory each number takes 8 bytes: {rows} million × "
        f"{columns} × 8 bytes = {num(whole, 1)} GB. A CSV file would give a table of the same size, and be slower to "
        f"read. The {needed} columns that are needed take only {num(part, 1)} GB. Read just those, with `columns=` "
        "or with a lazy query from `scan_parquet`.",
        points=[
            f"Finds about {num(whole, 0)} GB for the decoded table, which is more than the memory.",
            "Says that CSV does not help, since the table in memory is no smaller.",
            f"Reads only the needed columns, which take about {num(part, 1)} GB, by name or with a lazy query.",
        ],
        wrong=[
            ("Read the whole file, then select the columns.", "An eager read decodes everything before you select."),
            ("Compress the file more.", "That changes its size on disk, and not the size of the decoded table."),
        ],
    )
