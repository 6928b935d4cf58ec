package barfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/barfile/barfiletest"
)

const goodRow = "2024-01-02,10,12,9,11,5\n"

var refusals = map[string]struct {
	text string
	want string // parts of the message, with … between them
}{
	"empty":                 {"", "no bars"},
	"header alone":          {header, "no bars"},
	"only nulls":            {header + "2024-01-02,null,null,null,null,null\n", "no bars"},
	"binary":                {"PK\x03\x04\x00\x00", "not text"},
	"carriage returns":      {strings.ReplaceAll(barsAt("2024-01-02"), "\n", "\r"), "carriage return"},
	"legacy encoding":       {lines("Datum;Er\xf6ffnung;Hoch;Tief;Schluss¶2024-01-02;2;3;1;2"), "line 1…--data-encoding"},
	"either date order":     {barsAt("01/02/2024", "01/03/2024"), `line 2…"01/02/2024"…--date-order`},
	"twelve months or days": {barsAt(firstsOfMonths(12, "01/02/2006")...), "line 3…--date-order"},
	"both date orders":      {barsAt("13/01/2024", "01/14/2024"), "line 3…line 2"},
	"half-swapped dates":    {barsAt("02/11/2024", "02/12/2024", "13/02/2024", "14/02/2024"), "line 2…swapped"},
	"year first or last":    {barsAt("24/01/15", "24/01/16"), "line 2…four digits"},
	"one dashed short date": {barsAt("24-01-15 09:00", "24-01-15 10:00"), "line 2…four digits"},
	"no such day":           {barsAt("2023-02-28", "2023-02-29"), `line 3…"2023-02-29"`},
	"row numbers as times":  {barsAt("1", "2", "3"), "line 2…not a date"},
	"day first in digits":   {barsAt("15012024", "16012024"), "line 2…not a date"},
	"rounded Unix time":     {barsAt("1.71051E+12"), "line 2…spreadsheet"},
	"Unix time lost digits": {barsAt("1710513000", "171051306"), `line 3…"171051306"`},
	"unclear zone":          {barsAt("2024-01-02 09:15 IST"), "line 2…IST"},
	"unknown zone":          {barsAt("2024-01-02 09:15 Mars/Olympus"), "line 2…not a time zone"},
	"zone in the header":    {"Time (EET)" + barsAt("2024-01-02 09:00")[4:], "line 1…--data-timezone"},
	"unclear clock": {lines("date,time,o,h,l,c¶20240102,100,1,1,1,1¶20240102,200,1,1,1,1"),
		"line 2…time of day"},
	"point or thousands": {lines("d;o;h;l;c¶2024-01-02;1.234;1.234;1.234;1.234"), `line 2…"1.234"…--decimal-mark`},
	"comma or thousands": {lines(`d,o,h,l,c¶2024-01-02,"1,234","1,234","1,234","1,234"`),
		`line 2…"1,234"…--decimal-mark`},
	"both decimal marks": {lines("d;o;h;l;c¶2024-01-02;1.5;2;1;2¶2024-01-03;1,5;2;1;2"), `line 3…"1,5"…line 2`},
	"bad first row":      {header + "2024-01-01,x,x,x,x,x\n" + goodRow, `line 2…"x"…open`},
	"bad first time":     {header + "soon,10,12,9,11,5\n" + goodRow, `line 2…"soon"`},
	"bad row, no header": {"2024-01-01,10,12\n" + goodRow, "line 1…3 of the 6"},
	"line after titles": {"Title\n\n" + header + "\n" + goodRow + "2024-01-03,10,12,9,inf,5\n",
		`line 6…"inf"…close`},
	"one null price":  {header + goodRow + "2024-01-03,10,12,9,null,5\n", "line 3…close"},
	"bad grouping":    {header + "2024-01-03,10,\"1,2,3\",9,11,5\n", "line 2…high"},
	"negative volume": {header + "2024-01-03,10,12,9,11,-5\n", "line 2…negative"},
	"a second table": {header + goodRow + "OTHER\n" + header + "2024-01-03,10,12,9,11,5\n",
		`line 3…"OTHER"`},
	"short row":            {header + goodRow + "2024-01-03,10,12,11,5\n", "line 3…5 of the 6"},
	"bare thousands":       {header + goodRow + "2024-01-03,10,12,9,11,5,000\n", "line 3…7 columns"},
	"open quote":           {header + goodRow + "2024-01-03,10,12,9,11,\"5", "line 3…quotation"},
	"cut date":             {header + goodRow + "2024-0", "line 3"},
	"cut month name":       {header + goodRow + "Jan 3", "line 3"},
	"cut after a weekday":  {header + goodRow + "Wed, 3 Jan 2024 06:", "line 3"},
	"cut after a currency": {"o;h;l;c;d\n€ 2;€ 2;€ 2;€ 2;2024-01-02\n€ 1.", "line 3"},
	"cut price": {"d,o,h,l,c\n2024-01-02,10.25,12.25,9.25,11.25\n2024-01-03,10.25,12.25,9.25,11.2",
		`line 3…"11.2"…cut short`},
	"high below low": {header + "2024-01-03,10,9,12,11,5\n", "line 2…below"},
	"closes all outside": {strings.ReplaceAll(barsAt("2024-01-02", "2024-01-03", "2024-01-04"), ",11,", ",5,"),
		"line 2…adjusted"},
	"two bars at one time": {header + goodRow + "2024-01-02,10,12,9,10,5\n", "line 3…line 2"},
	"symbols side by side": {lines("Date,Close,Close,High,High,Low,Low,Open,Open¶2024-01-02,1,2,1,2,1,2,1,2"),
		"line 1…one symbol"},
	"bid and ask": {lines("time,bid_o,bid_h,bid_l,bid_c,ask_o,ask_h,ask_l,ask_c¶2024-01-02,1,1,1,1,2,2,2,2"),
		"line 1…ask, bid"},
	"adjusted close only":  {lines("Date,Open,High,Low,Adj Close¶2024-01-02,10,12,9,11"), "line 1…for the close"},
	"closes only":          {lines("Date,Close¶2024-01-02,10"), "line 1…open, high, low"},
	"unknown header":       {"Päivä,Loppu,Ylin,Alin,Alku,Määrä\n" + goodRow, "line 1…names no column"},
	"no time":              {lines("o,h,l,c¶10,12,9,11"), "line 1…for the time"},
	"low first, no header": {lines("1710513000,9,12,10,11,5"), "line 1…header"},
	"average, no header":   {lines("1710513000,10,12,9,11,10.5,300,7"), `line 1…"10.5"…header`},
}

func wantRefusal(t *testing.T, text string, options barfile.Options, want string) {
	t.Helper()
	file, err := barfiletest.Read(strings.NewReader(text), options)
	if err == nil {
		t.Fatalf("read as %+v", file)
	}
	for part := range strings.SplitSeq(want, "…") {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q does not mention %q", err, part)
		}
	}
}

func TestRefusals(t *testing.T) {
	for name, c := range refusals {
		t.Run(name, func(t *testing.T) { wantRefusal(t, c.text, barfile.Options{}, c.want) })
	}
}

// An unclosed quotation mark in a column that is not read would otherwise swallow the rows after it.
func TestLateQuotationMarkIsRefused(t *testing.T) {
	const row = "2024-01-02,10,12,9,11,"
	for _, rows := range []int{1, 3000, 9000} {
		text := "d,o,h,l,c,note\n" + strings.Repeat(row+"\n", rows) + row + "\"oops\n2024-01-03,10,12,9,11,\n"
		wantRefusal(t, text, barfile.Options{}, fmt.Sprintf("line %d…quotation", rows+2))
	}
}

func TestWrongSettings(t *testing.T) {
	wantRefusal(t, header+goodRow, barfile.Options{DateOrder: "ymd"}, "--date-order")
	wantRefusal(t, header+goodRow, barfile.Options{DecimalMark: "dot"}, "--decimal-mark")
	wantRefusal(t, barsAt("2024-03-10 02:30"), barfile.Options{Zone: newYorkZone(t)},
		"line 2…--data-timezone")
}
