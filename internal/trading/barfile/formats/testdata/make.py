"""Writes the samples in this folder with pandas, pyarrow and openpyxl. The numbers are made up.

Each one_* file holds the same four daily bars, and each two_* file holds them as AAA, with the last three as BBB at
twice the price.
"""
import datetime
import decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

days = pd.DatetimeIndex(["2024-03-07", "2024-03-08", "2024-03-11", "2024-03-12"], name="Date")
bars = pd.DataFrame({
    "Open": [101.2, 102.8, 103.5, 104.125], "High": [103.05, 104.1, 105.0, 104.5],
    "Low": [100.9, 102.15, 103.25, 101.7], "Close": [102.75, 103.4, 104.3, 102.0], "Volume": [4821, 5187, 0, 6100],
}, index=days)
prices = ["Open", "High", "Low", "Close"]

for codec in ["snappy", "gzip", "brotli", "zstd", "lz4", "none"]:
    bars.to_parquet(f"one_{codec}.parquet", compression=codec)
bars.rename_axis(None).to_parquet("one_unnamed_index.parquet")
for unit in ["s", "ms", "us", "ns"]:
    bars.set_axis(days.as_unit(unit)).to_parquet(f"one_{unit}.parquet", row_group_size=3)
bars.tz_localize("UTC").to_parquet("one_utc.parquet", data_page_version="2.0")
bars.to_parquet("one_int96.parquet", use_deprecated_int96_timestamps=True)
bars.astype("float32").to_parquet("one_float32.parquet")
bars.reset_index().assign(Date=days.date).to_parquet("one_dates.parquet")
bars.reset_index().assign(Date=days.strftime("%d %b %Y")).to_parquet("one_text.parquet")
bars.reset_index().assign(Date=days.as_unit("ms").astype("int64")).to_parquet("one_integers.parquet")
exact = bars.assign(**{name: [decimal.Decimal(f"{v:.3f}") for v in bars[name]] for name in prices})
exact.to_parquet("one_decimals.parquet")
pq.write_table(pa.Table.from_pandas(exact), "one_decimal_integers.parquet", store_decimal_as_integer=True)
bars.reindex(days.insert(2, pd.Timestamp("2024-03-09"))).replace(0, None).to_parquet("one_nulls.parquet")
actions = {"Adj Close": [50.5, 51.0, 103.9, 102.0], "Dividends": [0, 0, 0, 0.4], "Stock Splits": [0, 0, 2.0, 0]}
bars.assign(**actions).tz_localize("America/New_York").to_parquet("new_york.parquet")
bars.tz_localize("+05:30").to_parquet("offset.parquet")

for orient in ["columns", "index", "records", "split", "table"]:
    (bars.reset_index() if orient == "records" else bars).to_json(f"one_{orient}.json", orient=orient)
bars.reset_index().to_json("one_lines.jsonl", orient="records", lines=True, date_format="iso")
bars.reset_index().to_json("one_values.json", orient="values")
bars.to_excel("one_pandas.xlsx")

for name, epoch in [("one_titled", datetime.datetime(1899, 12, 30)), ("one_1904", datetime.datetime(1904, 1, 1))]:
    book = openpyxl.Workbook()
    book.epoch = epoch
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet("Prices")
    for row in [["Daily prices, made up"], [], [None, "DATE", "open", "HIGH", "low", "Close", "VOLUME"]]:
        sheet.append(row)
    for i, (day, bar) in enumerate(bars.iterrows()):
        sheet.append([None, day.strftime("%d-%b-%Y") if i == 1 else day.date(), *bar])
        sheet.cell(sheet.max_row, 3).number_format = '"$"#,##0'
        if i == 1:
            sheet.append([])
    book.save(f"{name}.xlsx")

double = bars.iloc[1:].assign(**{name: bars[name] * 2 for name in prices})
long = pd.concat({"AAA": bars, "BBB": double}, names=["Ticker"])
by_ticker = pd.concat({"AAA": bars, "BBB": double}, axis=1, names=["Ticker", "Price"], sort=True)
by_price = by_ticker.swaplevel(axis=1).sort_index(axis=1)
for name, table in [("long", long), ("by_ticker", by_ticker), ("by_price", by_price)]:
    table.to_csv(f"two_{name}.csv")
    table.to_parquet(f"two_{name}.parquet")
    table.to_excel(f"two_{name}.xlsx")
by_price.rename_axis(columns=[None, None]).to_csv("two_unnamed_levels.csv")
by_price.set_axis(["_".join(name) for name in by_price.columns], axis=1).to_csv("two_flat.csv")
by_price.to_json("two_by_price.json")
by_ticker.to_json("two_split.json", orient="split")
long.reset_index().sort_values("Date").to_json("two_records.json", orient="records")
with pd.ExcelWriter("two_sheets.xlsx") as book:
    bars.to_excel(book, sheet_name="AAA")
    double.to_excel(book, sheet_name="BBB")
