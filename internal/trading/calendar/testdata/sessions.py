"""Prints each session that exchange-calendars has for 2000 to 2028, as a line of
the calendar, the date, and its open, break and close in Unix seconds."""

import sys

import exchange_calendars
import pandas


def print_sessions(name: str) -> None:
    kind = exchange_calendars.calendar_utils._default_calendar_factories[name]
    end = pandas.Timestamp("2028-12-31")
    schedule = kind(start="2000-01-01", end=min(end, kind.bound_max() or end)).schedule
    for date, *times in schedule[["open", "break_start", "break_end", "close"]].itertuples():
        print(name, date.date(), *(int(time.timestamp()) for time in times if not pandas.isna(time)))


for argument in sys.argv[1:]:
    print_sessions(argument)
