package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// countedBars is a bar file of flat bars priced 101, 102, 103 and so on, each with a volume of 1. It has
// perDay bars, step apart, from each of the starts, whose offsets it keeps.
func countedBars(t *testing.T, step time.Duration, perDay int, starts ...string) string {
	var text strings.Builder
	text.WriteString("time,open,high,low,close,volume\n")
	price := 100
	for _, start := range starts {
		at, err := time.Parse(time.RFC3339, start)
		if err != nil {
			t.Fatal(err)
		}
		for i := range perDay {
			price++
			fmt.Fprintf(
				&text,
				"%s,%[2]d,%[2]d,%[2]d,%[2]d,1\n",
				at.Add(time.Duration(i)*step).Format(time.RFC3339),
				price,
			)
		}
	}
	return text.String()
}

func TestForexDaysEndAtFiveInNewYork(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	// Friday, Monday and Tuesday, with New York's clocks going forward on the Sunday.
	writeFile(t, data, "GBPJPY.csv",
		countedBars(t, time.Hour, 24, "2024-03-07T22:00:00Z", "2024-03-10T21:00:00Z", "2024-03-11T21:00:00Z"))
	// The same days as a MetaTrader server writes them.
	writeFile(t, data, "EURCHF.csv",
		countedBars(t, time.Hour, 24, "2024-03-08T00:00:00Z", "2024-03-11T00:00:00Z", "2024-03-12T00:00:00Z"))
	s := start(t, "serve", "--data", data)
	s.tool(t, "get_instrument", `{"symbol":"GBPJPY"}`).ok().shows(object{"calendar": "forex"})
	for _, symbol := range []string{"GBPJPY", "EURCHF"} {
		s.tool(t, "get_history", object{"symbol": symbol, "timeframe": "1D"}).ok().shows(object{
			"bars.0.date": "2024-03-08", "bars.1.date": "2024-03-11", "bars.1.open": 125, "bars.1.close": 148,
			"bars.2.date": "2024-03-12", "bars.2.forming": nil, "bars.3": nil,
		})
		s.tool(t, "compute", object{
			"symbol": symbol, "timeframe": "1h", "start": "2024-03-11", "end": "2024-03-11",
			"indicators": object{"vwap": true, "sma": object{"length": 1}},
		}).ok().shows(object{"sma.0": 125, "sma.23": 148, "sma.24": nil, "vwap.0": 125, "vwap.23": 136.5})
		s.tool(t, "compute", object{
			"symbol": symbol, "timeframe": "1h", "last": 30, "indicators": object{"previousHighLow": true},
		}).ok().shows(object{"previousHighLow.0.PreviousHigh": 124, "previousHighLow.29.PreviousLow": 125})
	}
}

func TestSydneysDayIsWhole(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	inUTC := countedBars(t, time.Hour, 6,
		"2024-01-14T23:00:00Z", "2024-01-15T23:00:00Z", "2024-01-16T23:00:00Z", "2024-01-17T23:00:00Z")
	writeFile(t, data, "SET.csv", inUTC)
	writeFile(t, data, "ZONE.csv", inUTC)
	writeFile(t, data, "UNSET.csv", inUTC)
	writeFile(t, data, "LOCAL.csv", countedBars(
		t,
		time.Hour,
		6,
		"2024-01-15T10:00:00+11:00",
		"2024-01-16T10:00:00+11:00",
		"2024-01-17T10:00:00+11:00",
		"2024-01-18T10:00:00+11:00",
	))
	writeFile(t, data, "BARE.csv", strings.ReplaceAll(countedBars(t, time.Hour, 6, "2024-01-15T10:00:00Z"), "Z", ""))
	config := writeConfig(t,
		"instruments: {SET: {calendar: xasx}, BARE: {calendar: XASX}, ZONE: {timezone: Australia/Sydney}}")
	s := start(t, "serve", "--data", data, "--config", config)

	s.tool(t, "get_instrument", `{"symbol":"SET"}`).ok().shows(object{"calendar": "XASX", "session": "10:00-16:00"})
	s.tool(t, "get_instrument", `{"symbol":"ZONE"}`).ok().shows(object{"calendar": nil, "session": "from 10:00"})
	for _, symbol := range []string{"SET", "ZONE", "LOCAL"} {
		s.tool(t, "get_history", object{"symbol": symbol, "timeframe": "1D", "end": "2024-01-16"}).ok().shows(object{
			"bars.0.date": "2024-01-15", "bars.1.open": 107, "bars.1.close": 112, "bars.2": nil, "warnings": nil,
		})
		s.tool(t, "get_history", object{"symbol": symbol, "timeframe": "4h", "start": "2024-01-16"}).ok().
			shows(object{"bars.0.timestamp": "2024-01-15T23:00:00Z", "bars.0.volume": 4, "bars.1.volume": 2})
		s.tool(t, "get_quote", object{"symbols": symbol}).ok().
			shows(object{"quotes.0.open": 119, "quotes.0.volume": 6, "quotes.0.change": 6})
		s.tool(t, "scan_market", object{"symbols": symbol, "timeframe": "1h", "end": "2024-01-16", "rankBy": "v",
			"indicators": object{"v": object{"type": "vwap"}}}).ok().shows(object{"matches.0.score": 109.5})
		for timeframe, bars := range map[string]int{"1h": 12, "1D": 2} {
			s.tool(t, "run_backtest", object{"spec": object{
				"data": object{"symbol": symbol, "timeframe": timeframe, "start": "2024-01-16", "end": "2024-01-17"},
				"long": object{"entry": "true"},
			}}).ok().shows(object{"summary.bars": bars})
		}
	}
	unset := s.tool(t, "get_history", `{"symbol":"UNSET","timeframe":"1D"}`).ok()
	contains(t, fmt.Sprint(unset.at("warnings")), "UNSET.csv", "in two", "calendar")
	bare := s.tool(t, "get_history", `{"symbol":"BARE","timeframe":"1h"}`).ok()
	contains(t, fmt.Sprint(bare.at("warnings")), "--data-timezone Australia/Sydney")
}

func TestAPaperDayOrderLastsItsMarketsDay(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	write := func(perDay int, starts ...string) {
		writeFile(t, data, "BHP.csv", countedBars(t, 15*time.Minute, perDay, starts...))
	}
	write(4, "2024-01-15T10:00:00+11:00")
	s := start(t, "serve", "--enable-write", "--data", data)
	s.tool(t, "place_order", `{"symbol":"BHP","side":"buy","quantity":1,"type":"limit","limitPrice":100,"tif":"day"}`).
		ok()
	write(24, "2024-01-15T10:00:00+11:00") // through midnight UTC
	s.tool(t, "get_orders", `{}`).ok().shows(object{"orders.0.status": "accepted"})
	write(24, "2024-01-15T10:00:00+11:00", "2024-01-16T10:00:00+11:00")
	s.tool(t, "get_orders", `{"status":"expired"}`).ok().shows(object{"orders.0.status": "expired"})
}

func TestDatesBeyondTheHolidayTablesAreWarnedOf(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	writeFile(t, data, "OLD.csv", countedBars(t, 24*time.Hour, 5, "1999-12-27T00:00:00Z", "2000-01-03T00:00:00Z"))
	s := start(t, "serve", "--data", data, "--config", writeConfig(t, "instruments: {OLD: {calendar: XNYS}}"))
	history := s.tool(t, "get_history", `{"symbol":"OLD","timeframe":"1D"}`).ok()
	contains(t, fmt.Sprint(history.at("warnings")), "XNYS", "2000 to 2028")
	s.tool(t, "get_history", `{"symbol":"OLD","timeframe":"1D","start":"2000-01-01"}`).
		ok().
		shows(object{"warnings": nil})

	refused := run(t, "", "call", "get_status", "--config", writeConfig(t, "instruments: {OLD: {calendar: NYSE}}"))
	contains(t, refused.stderr, "instruments.OLD", "not a calendar", "XNYS")
}
