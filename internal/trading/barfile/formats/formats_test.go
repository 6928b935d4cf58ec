package formats

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/barfile"
)

// sampleBars are those that testdata/make.py writes.
var sampleBars = indicators.Bars{
	Time: []int64{1709769600, 1709856000, 1710115200, 1710201600},
	Open: []float64{101.2, 102.8, 103.5, 104.125}, High: []float64{103.05, 104.1, 105, 104.5},
	Low: []float64{100.9, 102.15, 103.25, 101.7}, Close: []float64{102.75, 103.4, 104.3, 102},
	Volume: []float64{4821, 5187, 0, 6100},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sample(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return content
}

func samples(t *testing.T, pattern string) (names []string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("testdata", pattern))
	if len(paths) == 0 {
		t.Fatalf("no sample matches %s", pattern)
	}
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return names
}

func gzipped(t *testing.T, content []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(content)
	must(t, errors.Join(err, writer.Close()))
	return packed.Bytes()
}

// zipped takes names and contents in turn.
func zipped(t *testing.T, members ...string) []byte {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for pair := range slices.Chunk(members, 2) {
		member, err := writer.Create(pair[0])
		must(t, err)
		_, err = member.Write([]byte(pair[1]))
		must(t, err)
	}
	must(t, writer.Close())
	return packed.Bytes()
}

func read(name string, content []byte) ([]barfile.Series, error) {
	return Read(name, InMemory(content), barfile.Options{})
}

func wantSampleBars(t *testing.T, name string, content []byte) {
	t.Helper()
	series, err := read(name, content)
	if err != nil || len(series) != 1 {
		t.Errorf("%s: got %d series, %v", name, len(series), err)
		return
	}
	got := series[0]
	if diff := cmp.Diff(sampleBars, got.Bars); diff != "" {
		t.Errorf("%s: %s", name, diff)
	}
	if got.Timeframe.Seconds != api.Day || got.Decimals != 3 {
		t.Errorf("%s: got %v bars with %d decimals", name, got.Timeframe, got.Decimals)
	}
}

func TestEachFormatGivesTheSameBars(t *testing.T) {
	for _, name := range samples(t, "one_*") {
		content := sample(t, name)
		wantSampleBars(t, name, content)
		wantSampleBars(t, strings.ToUpper(name)+".GZ", gzipped(t, content))
		wantSampleBars(t, "X.Zip", zipped(t, "a/"+name, string(content), "__MACOSX/a/._"+name, "\x00",
			"README.txt", "Prices are made up.\n", "licence.pdf", "%PDF"))
	}
}

// jsonRows writes each sample bar by a format whose arguments are the time in seconds, the date, the open, high, low,
// close and volume.
func jsonRows(format string, newestFirst bool) string {
	var rows []string
	for i := range sampleBars.Len() {
		b := sampleBars.At(i)
		date := time.Unix(b.Time, 0).UTC().Format(time.DateOnly)
		rows = append(rows, fmt.Sprintf(format+"%.0[7]s", b.Time, date, b.Open, b.High, b.Low, b.Close,
			fmt.Sprint(b.Volume)))
	}
	if newestFirst {
		slices.Reverse(rows)
	}
	return strings.Join(rows, ",\n")
}

func TestJSONAsServicesWriteIt(t *testing.T) {
	const prices = `"open":%[3]v,"high":%[4]v,"low":%[5]v,"close":%[6]v,"volume":%[7]v`
	const columns = `"open":[101.2,102.8,103.5,104.125],"high":[103.05,104.1,105,104.5],` +
		`"low":[100.9,102.15,103.25,101.7],"close":[102.75,103.4,104.3,102],"volume":[4821,5187,null,6100]`
	const times = `[1709769600,1709856000,1710115200,1710201600]`
	for name, test := range map[string]struct {
		wrapper, row string
		newestFirst  bool
	}{
		"freqtrade": {`[%s]`, `[%[1]d000, %[3]v, %[4]v, %[5]v, %[6]v, %[7]v]`, false},
		"Binance":   {`[%s]`, `[%[1]d000,"%[3]v","%[4]v","%[5]v","%[6]v","%[7]v",%[1]d999,"9",3,"1","2","0"]`, false},
		"Bybit": {`{"retCode":0,"result":{"symbol":"X","list":[%s]}}`,
			`["%[1]d000","%[3]v","%[4]v","%[5]v","%[6]v","%[7]v","9"]`, true},
		"Coinbase": {`[%s]`, `[%[1]d,%[5]v,%[4]v,%[3]v,%[6]v,%[7]v]`, true},
		"KuCoin":   {`{"code":"200000","data":[%s]}`, `["%[1]d","%[3]v","%[6]v","%[4]v","%[5]v","%[7]v","9"]`, true},
		"Kraken": {`{"error":[],"result":{"XUSD":[%s],"last":1}}`,
			`[%[1]d,"%[3]v","%[4]v","%[5]v","%[6]v","%[6]v","%[7]v",7]`, false},
		"Polygon": {`{"ticker":"X","results":[%s]}`,
			`{"v":%[7]v,"vw":1,"o":%[3]v,"c":%[6]v,"h":%[4]v,"l":%[5]v,"t":%[1]d000,"n":4}`, false},
		"Hyperliquid": {`[%s]`,
			`{"T":1810201600000,"c":"%[6]v","h":"%[4]v","l":"%[5]v","o":"%[3]v","t":%[1]d000,"v":"%[7]v"}`, false},
		"OANDA": {`{"instrument":"X","candles":[%s]}`, `{"complete":true,"volume":%[7]v,` +
			`"time":"%[2]sT00:00:00.000000000Z","mid":{"o":"%[3]v","h":"%[4]v","l":"%[5]v","c":"%[6]v"}}`, false},
		"Alpha Vantage": {`{"Meta Data":{"5. Time Zone":"US/Eastern"},"Time Series (Daily)":{%s}}`, `"%[2]s":{` +
			`"1. open":"%[3]v","2. high":"%[4]v","3. low":"%[5]v","4. close":"%[6]v","5. volume":"%[7]v"}`, true},
		"get_history": {`{"symbol":"X","frequency":"1D","bars":[%s],"source":"files","warnings":["a"]}`,
			`{"date":"%[2]s",` + prices + `}`, false},
		"a header row": {"\ufeff" + `[["DATE","Close","Open","High","Low","Volume"],%s]`,
			`["%[2]s",%[6]v,%[3]v,%[4]v,%[5]v,%[7]v]`, false},
		"Python's NaN": {`[{"date":"2024-03-06","open":NaN,"high": NaN},%s]`, `{"date":"%[2]s",` + prices + `}`, false},
	} {
		wantSampleBars(t, name+".json", fmt.Appendf(nil, test.wrapper, jsonRows(test.row, test.newestFirst)))
	}
	wantSampleBars(t, "columns.json", []byte(`{"s":"ok","t":`+times+`,`+columns+`}`))
	wantSampleBars(t, "Yahoo.json", []byte(`{"chart":{"result":[{"meta":{"validRanges":["1d"]},"timestamp":`+times+
		`,"indicators":{"quote":[{`+columns+`}]}}],"error":null}}`))
}

func TestAJSONWrapperNamesTheZone(t *testing.T) {
	series, err := read("X.json", []byte(`{"meta":{"exchange_timezone":"Asia/Tokyo"},"values":[
		{"datetime":"2024-03-07 09:00:00","open":"1","high":"2","low":"1","close":"2"}]}`))
	must(t, err)
	if got := series[0].Bars.Time[0]; got != sampleBars.Time[0] {
		t.Errorf("got %d", got)
	}
}

func TestParquetKeepsItsZoneAndActions(t *testing.T) {
	series, err := read("X.parquet", sample(t, "new_york.parquet"))
	must(t, err)
	got := series[0]
	var hours []int64
	for i, at := range got.Bars.Time {
		hours = append(hours, (at-sampleBars.Time[i])/api.Hour)
	}
	const want = "[5 5 4 4] America/New_York [50.5 51 103.9 102] [1 1 2 1] [0 0 0 0.4]"
	if got := fmt.Sprint(hours, got.Zone, got.AdjustedClose, got.Splits, got.Dividends); got != want {
		t.Error(got)
	}

	series, err = read("X.parquet", sample(t, "offset.parquet"))
	must(t, err)
	first := time.Unix(series[0].Bars.Time[0], 0).In(series[0].Zone)
	if first.Format(time.RFC3339) != "2024-03-07T00:00:00+05:30" {
		t.Error(first)
	}
}

func TestSeveralSymbolsInOneFile(t *testing.T) {
	const aaa = "t,o,h,l,c\n2024-03-07,1,2,1,2\n"
	contents := map[string][]byte{}
	for _, name := range samples(t, "two_*") {
		contents[name], contents[name+".gz"] = sample(t, name), gzipped(t, sample(t, name))
	}
	sniffer := NewSniffer(barfile.Options{})
	for name, content := range contents {
		series, err := read(name, content)
		if err != nil || len(series) != 2 || series[0].Symbol != "AAA" || series[1].Symbol != "BBB" {
			t.Errorf("%s: got %+v, %v", name, series, err)
			continue
		}
		if diff := cmp.Diff(sampleBars, series[0].Bars); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if got := series[1]; !slices.Equal(got.Bars.Time, sampleBars.Time[1:]) || len(got.Warnings) > 0 ||
			!slices.Equal(got.Bars.Close, []float64{206.8, 208.6, 204}) {
			t.Errorf("%s: got %+v", name, got)
		}
		if sniffer.IsOneSeries(name, InMemory(content)) {
			t.Errorf("%s looks like one series", name)
		}
	}

	series, err := read("X.zip", zipped(t, "us/AAA_1d.csv", aaa, "BBB.json", "[[1,2"))
	must(t, err)
	if len(series) != 2 || series[0].Symbol != "AAA_1d" || series[0].Err != nil || series[1].Err == nil {
		t.Errorf("got %+v", series)
	}
	row := `[{"t":"2024-03-07","o":1,"h":2,"l":1,"c":2}]`
	keyed := []byte(`{"bars":{"AAA":` + row + `,"BBB":` + row + `}}`)
	series, err = read("X.json", keyed)
	if err != nil || len(series) != 2 || series[1].Symbol != "BBB" || sniffer.IsOneSeries("X.json", InMemory(keyed)) {
		t.Errorf("got %+v, %v", series, err)
	}
}

func TestOneSymbolNeedsNoParsingToBeListed(t *testing.T) {
	sniffer := NewSniffer(barfile.Options{})
	for _, name := range samples(t, "one_*") {
		hasSeveralSheets := name == "one_titled.xlsx" || name == "one_1904.xlsx"
		if !hasSeveralSheets && !sniffer.IsOneSeries(name, InMemory(sample(t, name))) {
			t.Errorf("%s would be parsed", name)
		}
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	half := func(content []byte) string { return string(content[:len(content)/2]) }
	nested := []byte("t,o,h,l,c\n2024-03-07,1,2,1,2\n")
	for range maxDepth + 1 {
		nested = gzipped(t, nested)
	}
	for _, test := range []struct{ name, content, want string }{
		{"X.xls", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as CSV, or as .xlsx"},
		{"X.XLS", "<html><table></table></html>", "save it as CSV, or as .xlsx"},
		{"X.feather", "ARROW1\x00\x00", "save it as Parquet"},
		{"X.parquet", half(sample(t, "one_zstd.parquet")), "Parquet file is damaged or cut short"},
		{"X.xlsx", half(sample(t, "one_pandas.xlsx")), "damaged or cut short"},
		{"X.csv.gz", half(gzipped(t, sample(t, "two_long.csv"))), "damaged or cut short"},
		{"X.gz", string(nested), "too many archives"},
		{"X.zip", string(zipped(t, "a.pdf", "%PDF")), "holds no CSV"},
		{"X.json", half(sample(t, "one_records.json")), "ends too early"},
		{"X.json", "[\n[1,2],\n[3,,4]]", "line 3: it is not valid JSON"},
		{"X.json", `{"name":"a package"}`, "holds no bars"},
		{"X.json", "", "holds no bars"},
		{"X.json", `[[1709769600,5,1,9,2,7],[1709856000,5,1,9,2,7]]`, "is not in the order"},
	} {
		if _, err := read(test.name, []byte(test.content)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.name, err, test.want)
		}
	}
}

func TestUnpackedSizeIsCapped(t *testing.T) {
	text := strings.Repeat("2024-03-07,1,2,1,2\n", 4)
	for name, content := range map[string][]byte{
		"X.gz":      gzipped(t, []byte(text+text)),
		"X.zip":     zipped(t, "A.csv", text, "B.csv", text), // each would fit
		"X.xlsx":    sample(t, "one_pandas.xlsx"),
		"X.parquet": sample(t, "one_zstd.parquet"),
	} {
		r := reader{bytesLeft: 100}
		if _, err := r.read(name, InMemory(content)); !errors.Is(err, errTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestADamagedFileGivesBarsOrAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"one_none.parquet", "one_split.json", "two_by_price.json", "two_by_ticker.csv"} {
		for range 100 {
			content := sample(t, name)
			content[random.IntN(len(content))] = byte(random.Uint32())
			series, err := read(name, content)
			if err == nil && len(series) == 0 || err != nil && !strings.HasSuffix(name, ".parquet") &&
				strings.Contains(err.Error(), "runtime error") {
				t.Fatalf("%s: got %v for %q", name, err, content)
			}
		}
	}
}

func TestStem(t *testing.T) {
	for name, want := range map[string]string{
		"BRK.B.csv.GZ": "BRK.B", "A.json.zip": "A", "A.B.parquet": "A.B", "aapl.us.txt": "aapl.us", "A.gz": "A",
	} {
		if got := Stem(name); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
