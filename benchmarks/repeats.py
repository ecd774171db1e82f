"""`repeats=true` on a real shop, beside each customer's own most often bought items.

    python -m benchmarks.repeats PATH/invoices.csv.gz

The data is Online Retail (Chen, Sain and Guo 2012). The model is built on the first four fifths of the purchases, and
the target is what a customer buys again on their first invoice after that.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.accuracy import lists_of_dualdiv, mean_ndcg

_PAIR = ["user_id", "item_id"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("invoices", type=Path)
    bought = (
        pl.read_csv(parser.parse_args().invoices, infer_schema=False)
        .filter(pl.col("Quantity").cast(int) > 0)
        .select(user_id="CustomerID", item_id="StockCode", time="InvoiceDate", kind=pl.lit("purchase"))
        .drop_nulls()
        .sort("time")
    )
    is_old = pl.col("time") <= pl.lit(bought["time"][4 * bought.height // 5])
    old, later = bought.filter(is_old), bought.filter(~is_old)
    next_invoices = later.filter(pl.col("time") == pl.col("time").min().over("user_id"))
    targets = next_invoices.select(_PAIR).unique().join(old, on=_PAIR, how="semi")

    habits = old.group_by(_PAIR).agg(times=pl.col("time").n_unique(), last=pl.col("time").max())
    habits = (
        habits.sort("times", "last", "item_id", descending=True).group_by("user_id").agg(pl.col("item_id").head(10))
    )
    rival = mean_ndcg(dict(habits.iter_rows()), targets, 10)
    with TemporaryDirectory() as scratch:
        old.write_csv(table := Path(scratch, "purchases.csv"))
        own = mean_ndcg(lists_of_dualdiv(table, 10, "--repeats"), targets, 10)
    customers = targets["user_id"].n_unique()
    print(f"nDCG@10 is {own:.3f} against {rival:.3f}, or {own / rival:.2f}x, for {customers:,} customers.")


if __name__ == "__main__":
    main()
