package barfile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/barfile"
)

// days is that many good daily rows, from 1 January 2020.
func days(count int) string {
	var rows strings.Builder
	for day := range count {
		fmt.Fprintf(&rows, "%s,100.5,102.5,99.5,101.5,5000\n",
			time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	}
	return rows.String()
}

func wantWarning(t *testing.T, file barfile.File, want string) {
	t.Helper()
	if got := strings.Join(file.Warnings, " "); !strings.Contains(got, want) {
		t.Errorf("the warnings %q do not mention %q", got, want)
	}
}

func TestABadRowIsLeftOutAndNamed(t *testing.T) {
	for _, row := range []string{
		"2019-12-31,100,102,x,101,5", "2019-12-31,100,102,99", "2019-02-30,100,102,99,101,5", "connection lost",
		"2019-12-31,100,99,102,101,5", "2019-12-31,100,102,99,null,5", "2019-12-31,100,102,99,101,-5",
		"2019-12-31,100,102,0,101,5", "2019-12-31,100,102,99,0,5", "2019-12-31,0,0,0,0,0", "2019-12-31,0,0,0,101,0",
		"2019-12-31,1,100,1,102,1,099,1,101,5", "2020-01-01,100,102,99,101,5", `2019-12-31,"100,5",x,99,101,5`,
	} {
		t.Run(row, func(t *testing.T) {
			file := mustRead(t, header+"2019-12-30,100.5,102.5,99.5,101.5,5000\n"+row+"\n"+days(4), barfile.Options{})
			if diff := cmp.Diff([]float64{101.5, 101.5, 101.5, 101.5, 101.5}, file.Bars.Close); diff != "" {
				t.Error(diff)
			}
			wantWarning(t, file, "line 3")
			if file.EndProblem != "" {
				t.Errorf("the last row is good, yet %s", file.EndProblem)
			}
		})
	}
}

func TestMoreThanAFewBadRowsAreRefused(t *testing.T) {
	for good, allowed := range map[int]int{10: 3, 500: 3, 1990: 10} {
		withBad := func(count int) string { return header + strings.Repeat("2019-01-01,1,2,x,1,5\n", count) + days(good) }
		if file := mustRead(t, withBad(allowed), barfile.Options{}); file.Bars.Len() != good {
			t.Errorf("got %d bars, want %d", file.Bars.Len(), good)
		}
		wantRefusal(t, withBad(allowed+1), barfile.Options{}, "line 2…too many")
	}
}

func TestAnyNumberOfZeroRowsIsSkipped(t *testing.T) {
	file := mustRead(t, header+strings.Repeat("2019-01-01,0,0,0,0,0\n", 9)+days(2), barfile.Options{})
	if file.Bars.Len() != 2 || file.SkippedRows != 9 {
		t.Errorf("got %+v", file)
	}
}

func TestRealZerosAreKept(t *testing.T) {
	file := mustRead(t, lines(header+"2020-01-01,0.02,0.03,0,0.02,5¶2020-01-02,5,6,-3,0,5¶2020-01-03,9,9,0,1,5"),
		barfile.Options{})
	if file.Bars.Len() != 3 || file.Warnings != nil {
		t.Errorf("got %+v", file)
	}
}

func TestAnOpenOfZeroIsTheCloseBefore(t *testing.T) {
	file := mustRead(t, header+days(1)+lines("2020-01-02,0,103,100,102,5¶2020-01-03,0,106,104,105,5"), barfile.Options{})
	if diff := cmp.Diff([]float64{100.5, 101.5, 104}, file.Bars.Open); diff != "" {
		t.Error(diff)
	}
	wantWarning(t, file, "Opens of 0")
}

func TestABadNewestRowIsAnEndProblem(t *testing.T) {
	for _, text := range []string{
		header + days(3) + "2020-01-04,0,0,0,0,0\n", header + days(3) + "2020-01-04,100.5,10",
		header + days(3) + "2020-01-04,100.5,102.5,99.5,x,5\n",
		lines(header + "2020-01-04,0,0,0,0,0¶2020-01-03,1,1,1,1,1¶2020-01-02,1,1,1,1,1¶2020-01-01,1,1,1,1,1"),
	} {
		if file := mustRead(t, text, barfile.Options{}); file.Bars.Len() != 3 || file.EndProblem == "" {
			t.Errorf("%s\ngave %+v", text, file)
		}
	}
}

func TestActionsOfARowWithoutPricesGoToTheNextBar(t *testing.T) {
	file := mustRead(t, lines("d,o,h,l,c,dividend,split¶2024-01-02,8,8,8,8,0,0¶2024-01-03,,,,,0.5,0¶"+
		"2024-01-04,0,0,0,0,0,2¶2024-01-05,4,4,4,4,0,0"), barfile.Options{})
	if diff := cmp.Diff([][]float64{{0, 0.5}, {1, 2}}, [][]float64{file.Dividends, file.Splits}); diff != "" {
		t.Error(diff)
	}
}

func TestAppendedRowsWithAnExtraColumn(t *testing.T) {
	appended := func(ending string) (rows string) {
		for day := 10; day < 20; day++ {
			rows += fmt.Sprintf("2020-01-%d,101,103,100,102,%s\n", day, ending)
		}
		return rows
	}
	for _, head := range []string{header, ""} {
		if file := mustRead(t, head+days(3)+appended("7000,0"), barfile.Options{}); file.Bars.Len() != 13 ||
			file.Bars.Volume[12] != 7000 {
			t.Errorf("got %+v", file)
		}
	}
	// An average price has taken the volume's place.
	wantRefusal(t, header+days(3)+appended("101.7,7000"), barfile.Options{}, "line 5…layout changes")
}

func TestBarTimes(t *testing.T) {
	end := barfile.Options{Stamps: barfile.EndStamps}
	newYork := barfile.Options{Zone: newYorkZone(t)}
	for name, c := range map[string]struct {
		text    string
		options barfile.Options
		want    string
	}{
		"ends by setting": {barsAt("2024-01-02 09:35", "2024-01-02 09:40"), end, "2024-01-02 09:30, 2024-01-02 09:35"},
		"a short last bar": {
			barsAt("2024-01-02 12:30", "2024-01-02 13:30", "2024-01-02 14:30", "2024-01-02 15:30", "2024-01-02 16:00"),
			end, "2024-01-02 11:30, 2024-01-02 12:30, 2024-01-02 13:30, 2024-01-02 14:30, 2024-01-02 15:30"},
		"ends by heading": {"Close time" + barsAt("1704188099999", "1704188159999")[4:], barfile.Options{},
			"2024-01-02 09:34, 2024-01-02 09:35"},
		"a heading beats the setting": {"Open time" + barsAt("2024-01-02 09:35", "2024-01-02 09:40")[4:], end,
			"2024-01-02 09:35, 2024-01-02 09:40"},
		"dates ignore the setting": {barsAt("2024-01-02", "2024-01-03"), end, "2024-01-02 00:00, 2024-01-03 00:00"},
		"days ending at the close": {barsAt("2024-01-02 16:00", "2024-01-03 16:00"), end,
			"2024-01-02 00:00, 2024-01-03 00:00"},
		"days at 23:59": {barsAt("2024-01-02 23:59", "2024-01-03 23:59:59"), newYork,
			"2024-01-02 00:00, 2024-01-03 00:00"},
		"days at 24:00": {barsAt("2024-01-02 24:00", "2024-01-03 24:00"), newYork, "2024-01-02 00:00, 2024-01-03 00:00"},
		"days at 23:59 with an offset": {barsAt("2024-01-02T23:59:59-05:00", "2024-01-03T23:59:59-05:00"), newYork,
			"2024-01-02 05:00, 2024-01-03 05:00"},
		"weeks at 23:59": {barsAt("2024-01-07T23:59:59.999Z", "2024-01-14T23:59:59.999Z"), newYork,
			"2024-01-01 00:00, 2024-01-08 00:00"},
		"minutes at 23:59": {barsAt("2024-01-02 23:58", "2024-01-02 23:59"), barfile.Options{},
			"2024-01-02 23:58, 2024-01-02 23:59"},
		"before 1970":         {barsAt("1969-12-31", "1970-01-02"), newYork, "1969-12-31 00:00, 1970-01-02 00:00"},
		"short years in 1962": {barsAt("01/15/62", "01/16/62"), newYork, "1962-01-15 00:00, 1962-01-16 00:00"},
		"serials before 1970": {barsAt("22661", "22662"), newYork, "1962-01-15 00:00, 1962-01-16 00:00"},
		"milliseconds across 1970": {barsAt("-10368000000", "-86400000", "0", "86400000"), newYork,
			"1969-09-03 00:00, 1969-12-31 00:00, 1970-01-01 00:00, 1970-01-02 00:00"},
		"Chinese dates": {barsAt("2024年1月2日", "2024年1月3日"), newYork, "2024-01-02 00:00, 2024-01-03 00:00"},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, at := range mustRead(t, c.text, c.options).Bars.Time {
				got = append(got, formatTime(at))
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("got %v, want %s", got, c.want)
			}
		})
	}
}

func TestUpAndDownVolume(t *testing.T) {
	file := mustRead(t, lines(`"Date","Time","Open","High","Low","Close","Up","Down"¶`+
		"03/15/2024,14:35,10,12,9,11,700,200¶03/15/2024,14:40,10,12,9,11,1,2"), barfile.Options{})
	if got := file.Bars.At(0); got.Volume != 900 || formatTime(got.Time) != "2024-03-15 14:30" {
		t.Errorf("got %+v", got)
	}
}

func TestAVolumeOfMinusOneIsNone(t *testing.T) {
	if file := mustRead(t, lines(header+"2024-01-02,10,12,9,11,-1.0"), barfile.Options{}); file.Bars.Volume[0] != 0 {
		t.Errorf("got %+v", file)
	}
}

func TestExtraLastRow(t *testing.T) {
	for times, volume := range map[string]float64{
		"2024-01-01 2024-01-08 2024-01-15 2024-01-22 2024-01-26":                               7,
		"2023-12-31 2024-01-07 2024-01-14 2024-01-21 2024-01-26":                               7,
		"2024-01-01 2024-02-01 2024-03-01 2024-04-01 2024-04-30":                               7,
		"2024-01-02 2024-01-03 2024-01-04 2024-01-05 2024-01-05T20:00:01":                      5,
		"1710513000 1710513300 1710513600 1710513900 1710513977":                               7,
		"2024-01-05 2024-01-12 2024-01-19 2024-01-26 2024-01-31":                               0, // weeks dated by their last day
		"2023-12-25 2024-01-01 2024-01-08 2024-01-16 2024-01-22":                               0, // a holiday on Monday
		"2024-01-31T16:00 2024-02-29T16:00 2024-03-31T16:00 2024-04-30T16:00 2024-05-10T16:00": 0,
	} {
		all := strings.Fields(times)
		file := mustRead(t, barsAt(all[:4]...)+all[4]+",11,13,10,12.5,2\n", barfile.Options{})
		want := indicators.Bar{Time: file.Bars.Time[3], Open: 10, High: 13, Low: 9, Close: 12.5, Volume: volume}
		if volume == 0 && file.Bars.Len() != 5 || volume > 0 && (file.Bars.Len() != 4 || file.Bars.At(3) != want) {
			t.Errorf("%s gave %+v", times, file.Bars)
		}
	}
}

func TestChineseHeaders(t *testing.T) {
	want := indicators.Bar{Time: 1704153600, Open: 10, High: 12, Low: 9, Close: 11, Volume: 5}
	for _, head := range []string{
		"日期,开盘价,最高价,最低价,收盘价,成交量", "交易日期,开盘价(元),最高价(元),最低价(元),收盘价(元),成交量(股)",
		"日期,開盤價,最高價,最低價,收盤價,成交股數", "日期,开盘,高,低,收盘,交易量",
	} {
		text, err := simplifiedchinese.GBK.NewEncoder().String(head + "\n" + goodRow)
		if err != nil {
			t.Fatal(err)
		}
		if got := mustRead(t, text, barfile.Options{Encoding: "GBK"}).Bars; got.At(0) != want {
			t.Errorf("%s gave %+v", head, got)
		}
	}
	wantRefusal(t, header+goodRow, barfile.Options{Encoding: "klingon"}, "--data-encoding")
}
