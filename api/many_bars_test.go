package api

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/tickside/tickside/indicators"
)

func TestManyBarsReadBackExactlyOrNotAtAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sent, got ManyClosedBars
		price := rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64)
		for range rapid.IntRange(1, 4).Draw(t, "symbols") {
			series := SymbolBars{
				Symbol: rapid.SampledFrom([]string{"A", "line\nfeed"}).Draw(t, "symbol"),
				More:   rapid.Bool().Draw(t, "more"),
			}
			for i := range rapid.Int64Range(0, 5).Draw(t, "bars") {
				series.Bars.Append(
					indicators.Bar{
						Time:   i,
						Open:   price.Draw(t, "open"),
						High:   1,
						Low:    2,
						Close:  3,
						Volume: price.Draw(t, "volume"),
					},
				)
			}
			sent.Series = append(sent.Series, series)
		}
		packed, err := sent.Pack()
		if err == nil {
			err = got.Unpack(packed)
		}
		if diff := cmp.Diff(sent, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		cut := packed[:rapid.IntRange(0, len(packed)-2).Draw(t, "cut")]
		if new(ManyClosedBars).Unpack(cut) == nil || new(ManyClosedBars).Unpack(append(packed, 0)) == nil {
			t.Fatal("a reply of the wrong length was accepted")
		}
	})
}

func TestClosedBarsCutAtAnyLengthAreRefused(t *testing.T) {
	var bars indicators.Bars
	bars.Append(indicators.Bar{Time: 60, Open: 1, High: 3, Low: 1, Close: 2})
	bars.Append(indicators.Bar{Time: 120, Open: 2, High: 4, Low: 2, Close: 3})
	sent, got := ClosedBars{Symbol: "X", Source: "own", More: true, Columns: PackBars(bars)}, ClosedBars{}
	packed, err := sent.Pack()
	if err := errors.Join(err, got.Unpack(packed)); err != nil || !reflect.DeepEqual(got, sent) {
		t.Fatalf("got %+v: %v", got, err)
	}
	for end := range packed {
		if new(ClosedBars).Unpack(packed[:end]) == nil {
			t.Errorf("the first %d of %d bytes were taken for a reply", end, len(packed))
		}
	}
}

func TestAnyOtherJSONIsNotTakenForNoBars(t *testing.T) {
	for _, reply := range []string{
		"null\n", "{}\n", `{"ok":true}` + "\n", `{"success":false,"code":"unknown_symbol","error":"no"}` + "\n",
		`{"symbol":"X","source":"own","columns":"AAAA"}`,
	} {
		if new(ClosedBars).Unpack([]byte(reply)) == nil {
			t.Errorf("%q was taken for a reply with no bars", reply)
		}
	}
	if err := new(ClosedBars).Unpack([]byte(`{"symbol":"X","source":"own","count":0}` + "\n")); err != nil {
		t.Error(err)
	}
}
