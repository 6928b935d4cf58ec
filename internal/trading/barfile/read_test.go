package barfile_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	_ "time/tzdata"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/barfile/barfiletest"
)

const header = "Date,Open,High,Low,Close,Volume\n"

// lines turns a sample with ¶ between its rows into a file.
func lines(sample string) string { return strings.ReplaceAll(sample, "¶", "\n") + "\n" }

// barsAt is a file with the same prices at each of the times.
func barsAt(times ...string) string {
	return header + strings.Join(times, ",10,12,9,11,5\n") + ",10,12,9,11,5\n"
}

func mustRead(t *testing.T, text string, options barfile.Options) barfile.File {
	t.Helper()
	file, err := barfiletest.Read(strings.NewReader(text), options)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func newYorkZone(t *testing.T) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func formatTime(at int64) string { return time.Unix(at, 0).UTC().Format("2006-01-02 15:04") }

// Each sample holds the same bar, on 15 March 2024 at midnight or at 14:30 UTC.
var (
	dailySamples = map[string]string{
		"plain":              header + "2024-03-15,1200.5,1210.25,1190,1205,3400",
		"any order and case": "VOLUME,close,LOW,date,High,oPEN¶3400,1205,1190,2024-03-15,1210.25,1200.5",
		"titles and blanks": "Prices of \"ACME\", daily¶Open, High, Low, Close¶¶,,,¶" + header +
			"¶2024-03-15,1200.5,1210.25,1190,1205,3400¶,,,,,",
		"separator hint": "sep=;¶Date;Open;High;Low;Close;Volume;;¶15.03.24;1200,5;1210,25;1190;1205;3400;;",
		"German": "Datum;Eröffnung;Hoch;Tief;Schlusskurs;Stücke;Volumen¶15. " +
			"März 2024;1.200,50 €;1.210,25 €;1.190,00 €;1.205,00 €;3.400;4.097.000",
		"French": "Date;Dernier;Ouv.;Plus Haut;Plus Bas;Vol.;Variation %¶15 mars 2024;1\u202f205,00;1 " +
			"200,50;1 210,25;1 190,00;3,40K;0,4%",
		"Spanish": "Fecha,Último,Apertura,Máximo,Mínimo,Vol.¶15 de marzo de " +
			"2024,\"1.205,0\",\"1.200,5\",\"1.210,25\",\"1.190,0\",\"3,4K\"",
		"Swiss": "Date|Open|High|Low|Close|Volume¶15.03.2024|CHF 1'200.50|1'210.25|1'190|1'205|3'400",
		"aligned with spaces": "Date        Open    High     Low   Close Volume¶2024-03-15  1200.5  1210.25  " +
			"1190  1205  3400",
		"spaces after commas": "Date, Open, High, Low, Close, Volume¶\"Friday, March 15th, 2024\", \"$1,200.50\", " +
			"1210.25, 1190, 1205, 3.4e3",
		"footer": "Time,Open,High,Low,Last,Change,%Chg,Volume,Open " +
			"Int¶03/15/2024,1200.5,1210.25,1190,1205,4,+0.4%,3400,7¶\"Downloaded as of 03-16-2024 09:00am CDT\"¶1 " +
			"row exported",
		"total row": header + "2024-03-15,1200.5,1210.25,1190,1205,3400¶Total,1200.5,1210.25,1190,1205,3400",
		"numbered names": "date,1. open,2. high,3. low,4. close,5. adjusted close,6. " +
			"volume¶2024-03-15,1200.5,1210.25,1190,1205,600,3400",
		"names with a ticker": "\"\",C.Open,C.High,C.Low,C.Close,C.Volume,C.Adjusted¶" +
			"2024-03-15,1200.5,1210.25,1190,1205,3400,600",
		"names with a unit": "timestamp,Open (USD),High (USD),Low (USD),Close " +
			"(USD),Volume¶2024-03-15,1200.5,1210.25,1190,1205,3400",
		"names with filler": "Date,Prev Close,Open Price,High Price,Low Price,Last Price,Close Price,Total " +
			"Traded Quantity¶15-Mar-24,1,1200.5,1210.25,1190,1204,1205,3400",
		"row numbers": ",Date,Open,High,Low,Close,Volume¶0,20240315,1200.5,1210.25,1190,1205,3400",
		"ticker rows": "Price,Close,High,Low,Open,Volume¶Ticker,7203.T,7203.T,7203.T,7203.T,7203.T¶" +
			"Date,,,,,¶2024-03-15,1205,1210.25,1190,1200.5,3400",
		"oddly named date":    "Volume,Open,Low,High,Close,Session¶3400,1200.5,1190,1210.25,1205,15\u00a0Mar\u00a02024",
		"serial date":         header + "45366,1200.5,1210.25,1190,1205,3400",
		"no header":           "20240315;1200.5;1210.25;1190;1205;3400",
		"no header, a symbol": "ACME,D,20240315,000000,1200.5,1210.25,1190,1205,3400,0",
		"joined downloads": header + "2024-03-15,1200.5,1210.25,1190,1205,3400¶" + header +
			"2024-03-15,1200.50,1210.25,1190,1205,3400",
	}
	intradaySamples = map[string]string{
		"one letter": "v,vw,o,c,h,l,t,n¶3400,1202,1200.5,1205,1210.25,1190,1710513000000,12",
		"nanoseconds": "ticker,volume,open,close,high,low,window_start¶" +
			"ACME,3400,1200.5,1205,1210.25,1190,1710513000000000000",
		"two volumes": "https://example.com¶unix,date,symbol,open,high,low,close,Volume USD,Volume " +
			"BTC¶1710513000.0,2024-03-15 02-PM,BTC/USD,1200.5,1210.25,1190,1205,4097000,3400",
		"close time first": "Close time,Open time,Open,High,Low,Close,Volume " +
			"MA,Volume¶1710513059999,1710513000000,1200.5,1210.25,1190,1205,1,3400",
		"date and clock": "Date, Time, Open, High, Low, Last, Volume, BidVolume¶2024/3/15, 14:30:00.000, " +
			"1200.5, 1210.25, 1190, 1205, 3400, 9",
		"numeric clock": "<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>¶" +
			"20240315,1430,1200.5,1210.25,1190,1205,3400",
		"afternoon":        header + "3/15/24 2:30 PM,1200.5,1210.25,1190,1205,3400",
		"named zone":       header + "20240315  10:30:00 US/Eastern,1200.5,1210.25,1190,1205,3400",
		"offset":           header + "2024-03-15T20:00:00+05:30,1200.5,1210.25,1190,1205,3400",
		"offset after GMT": header + "15.03.2024 09:30:00.000 GMT-0500,1200.5,1210.25,1190,1205,3400",
		"digits only":      header + "20240315143000,1200.5,1210.25,1190,1205,3400",
		"serial time":      header + "45366.60417,1200.5,1210.25,1190,1205,3400",
		"unnamed index": ",open,high,low,close,tick_volume,real_volume¶2024-03-15 " +
			"14:30:00+00:00,1200.5,1210.25,1190,1205,3400,0",
		"bid prices": "DateTime,BidOpen,BidHigh,BidLow,BidClose,Volume¶" +
			"2024-03-15T14:30Z,1200.5,1210.25,1190,1205,3400",
		"no header, epoch":   "1710513000,1200.5,1210.25,1190,1205,3400,17",
		"no header, a clock": "2024.03.15,14:30,1200.5,1210.25,1190,1205,3400",
	}
)

func TestLayouts(t *testing.T) {
	for at, samples := range map[int64]map[string]string{1710460800: dailySamples, 1710513000: intradaySamples} {
		want := indicators.Bar{Time: at, Open: 1200.5, High: 1210.25, Low: 1190, Close: 1205, Volume: 3400}
		for name, sample := range samples {
			t.Run(name, func(t *testing.T) {
				file := mustRead(t, lines(sample), barfile.Options{})
				if file.Bars.Len() != 1 || file.Bars.At(0) != want || file.Decimals != 2 {
					t.Errorf("got %+v, want only %v, with 2 decimals", file, want)
				}
			})
		}
	}
}

func firstsOfMonths(count int, layout string) (dates []string) {
	for month := range count {
		dates = append(dates, time.Date(2023, time.Month(1+month), 1, 0, 0, 0, 0, time.UTC).Format(layout))
	}
	return dates
}

func TestTimes(t *testing.T) {
	dmy, mdy := barfile.Options{DateOrder: "dmy"}, barfile.Options{DateOrder: "mdy"}
	newYork := barfile.Options{Zone: newYorkZone(t)}
	for name, c := range map[string]struct {
		text    string
		options barfile.Options
		want    string // the first two times
	}{
		"day first by setting":         {barsAt("01/02/2024", "02/02/2024"), dmy, "2024-02-01 00:00, 2024-02-02 00:00"},
		"month first by setting":       {barsAt("01/02/2024", "01/03/2024"), mdy, "2024-01-02 00:00, 2024-01-03 00:00"},
		"a later date beats a setting": {barsAt("01/02/2024", "01/13/2024"), dmy, "2024-01-02 00:00, 2024-01-13 00:00"},
		"dots beat a setting":          {barsAt("01.02.2024", "02.02.2024"), mdy, "2024-02-01 00:00, 2024-02-02 00:00"},
		"thirteen months": {barsAt(firstsOfMonths(13, "01/02/2006")...), dmy,
			"2023-01-01 00:00, 2023-02-01 00:00"},
		"thirteen months, day first": {barsAt(firstsOfMonths(13, "02/01/2006")...), mdy,
			"2023-01-01 00:00, 2023-02-01 00:00"},
		"swapped beside an offset": {barsAt("01/02/2024 23:00 -0500", "01/13/2024 23:00 -0500"), dmy,
			"2024-01-03 04:00, 2024-01-14 04:00"},
		"a day that ends at 24:00": {barsAt("12/01/2024 23:00", "12/01/2024 24:00"), mdy,
			"2024-12-01 23:00, 2024-12-02 00:00"},
		"months":                   {barsAt("Jan 2024", "2024-02"), dmy, "2024-01-01 00:00, 2024-02-01 00:00"},
		"short years":              {barsAt("31/12/99", "03/01/00"), mdy, "1999-12-31 00:00, 2000-01-03 00:00"},
		"hours in digits":          {barsAt("2024010209", "2024010210"), dmy, "2024-01-02 09:00, 2024-01-02 10:00"},
		"dates divisible by sixty": {barsAt("20240220", "20240520"), dmy, "2024-02-20 00:00, 2024-05-20 00:00"},
		"early Unix times":         {barsAt("31795200", "31881600"), dmy, "1971-01-04 00:00, 1971-01-05 00:00"},
		"units change": {barsAt("1710513000", "1710513060000"), newYork,
			"2024-03-15 14:30, 2024-03-15 14:31"},
		"noon and midnight": {barsAt("2024-01-02 12:00 PM", "2024-01-02 12:00 AM"), dmy,
			"2024-01-02 00:00, 2024-01-02 12:00"},
		"out of order": {barsAt("2024-01-03", "2024-01-02", "2024-01-04"), dmy,
			"2024-01-02 00:00, 2024-01-03 00:00"},
		"zone across a change": {barsAt("2024-03-08 09:30", "2024-03-11 09:30"), newYork,
			"2024-03-08 14:30, 2024-03-11 13:30"},
		"repeated hour": {barsAt("2024-11-03 01:00", "2024-11-03 01:00", "2024-11-03 02:00"), newYork,
			"2024-11-03 05:00, 2024-11-03 06:00"},
		"dates ignore the zone": {barsAt("2024-01-02", "2024-01-03 00:00:00"), newYork,
			"2024-01-02 00:00, 2024-01-03 00:00"},
		"midnight as a bare date": {barsAt("2024-01-02 23:00", "2024-01-03", "2024-01-03 01:00"), newYork,
			"2024-01-03 04:00, 2024-01-03 05:00"},
		"header beats the zone": {"Gmt time" + barsAt("2024-01-02 09:00", "2024-01-02 10:00")[4:], newYork,
			"2024-01-02 09:00, 2024-01-02 10:00"},
		"clock without its zeros": {lines("date,time,o,h,l,c¶20240102,93000,1,1,1,1¶20240102,100000,1,1,1,1"), dmy,
			"2024-01-02 09:30, 2024-01-02 10:00"},
	} {
		t.Run(name, func(t *testing.T) {
			times := mustRead(t, c.text, c.options).Bars.Time
			if got := formatTime(times[0]) + ", " + formatTime(times[1]); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestDecimalMark(t *testing.T) {
	const doubtful = "d;o;h;l;c¶2024-01-02;1.234;1.234;1.234;1.234"
	for name, c := range map[string]struct {
		text, setting string
		close         float64
		decimals      int
	}{
		"point by setting":    {doubtful, "point", 1.234, 3},
		"comma by setting":    {doubtful, "comma", 1234, 0},
		"a later comma wins":  {doubtful + "¶2024-01-03;998,5;999;998;999", "point", 1234, 1},
		"a later point wins":  {doubtful + "¶2024-01-03;1.2;1.2;1.2;1.2", "comma", 1.234, 3},
		"a leading zero wins": {"d;o;h;l;c¶2024-01-02;0,234;1,234;0,234;1,234", "point", 1.234, 3},
		"bare between commas": {strings.ReplaceAll(doubtful, ";", ","), "comma", 1.234, 3},
		"the MetaStock form": {"<DATE>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>¶" +
			"2024.01.02\t150.125\t150.125\t150.125\t150.125", "", 150.125, 3},
		"negative prices":       {"d,o,h,l,c¶2020-04-20,17.73,17.85,-40.32,-$37.63", "", -37.63, 2},
		"exponents":             {"d,o,h,l,c¶2024-01-02,1.25e-07,1.25e-07,1.25E-07,1.25e-07", "", 1.25e-7, 9},
		"groups of two (India)": {"d;o;h;l;c¶2024-01-02;1,23,456;1,23,456;1,23,456;1,23,456", "comma", 123456, 0},
	} {
		t.Run(name, func(t *testing.T) {
			file := mustRead(t, lines(c.text), barfile.Options{DecimalMark: c.setting})
			if file.Bars.Close[0] != c.close || file.Decimals != c.decimals {
				t.Errorf("got %v with %d decimals, want %v with %d", file.Bars.Close[0], file.Decimals, c.close,
					c.decimals)
			}
		})
	}
}

func TestNullRowsAreCounted(t *testing.T) {
	got := mustRead(t, lines(header+"2024-01-01,null,null,null,null,null¶2024-01-02,2,3,1,2,-¶2024-01-03,,,,,0"),
		barfile.Options{})
	want := barfile.File{SkippedRows: 2}
	want.Bars.Append(indicators.Bar{Time: 1704153600, Open: 2, High: 3, Low: 1, Close: 2})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFailedReadIsNoShortFile(t *testing.T) {
	failure := errors.New("disk gone")
	for _, rows := range []int{1, 5000} {
		text := header + strings.Repeat("2024-01-02,10,12,9,11,5\n", rows)
		if _, err := barfiletest.Read(io.MultiReader(strings.NewReader(text), iotest.ErrReader(failure)),
			barfile.Options{}); !errors.Is(err, failure) {
			t.Errorf("after %d rows: got %v", rows, err)
		}
	}
}
