package marketdata_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/files"
	"github.com/tickside/tickside/internal/trading/barfile"
)

func TestOverrides(t *testing.T) {
	dir := t.TempDir()
	bars := "date,open,high,low,close\n2024-01-08,1.1,1.2,1.0,1.1\n2024-01-09,1.1,1.2,1.0,1.1234\n"
	if err := os.WriteFile(filepath.Join(dir, "ACME.csv"), []byte(bars), 0o600); err != nil {
		t.Fatal(err)
	}
	folder, err := files.New(dir, barfile.Options{}, time.Now)
	if err != nil {
		t.Fatal(err)
	}
	number := func(text string) *api.Decimal { return new(decimal.RequireFromString(text)) }
	for want, override := range map[string]marketdata.Override{
		"stock / tick 0.0001 pip 0.0001 step 1 min 1 lot 1 leverage 1, 1.1234 to 1.1234": {},
		"stock / tick 0.0001 pip 0.0001 step 1 min 1 lot 1 leverage 1, 1.1233 to 1.1236": {Spread: number(
			"0.0003")},
		"stock / tick 0.00001 pip 0.00001 step 10 min 10 lot 1 leverage 1, 1.12335 to 1.12345": {
			Tick: number("0.00001"), Step: number("10"), Spread: number("0.0001"),
		},
		"forex EUR/USD tick 0.00001 pip 0.0001 step 10 min 50 lot 1000 leverage 30, 1.1234 to 1.1234": {
			AssetClass: new(api.Forex), BaseCurrency: new("EUR"), Currency: new("USD"), Tick: number("0.00001"),
			Pip:  number("0.0001"),
			Step: number("10"), MinQuantity: number("50"), LotSize: number("1000"), Leverage: number("30"),
		},
	} {
		m := &marketdata.Market{
			Feeds: feed.NewChain(folder), Now: time.Now, Overrides: map[string]marketdata.Override{"ACME": override},
		}
		i, err := m.Instrument(t.Context(), &api.InstrumentRequest{Symbol: "acme"})
		if err != nil {
			t.Fatal(err)
		}
		q, err := m.Quote(t.Context(), "acme")
		got := fmt.Sprintf("%s %s/%s tick %s pip %s step %s min %s lot %s leverage %s, %s to %s",
			i.AssetClass, i.BaseCurrency, i.Currency, i.Tick, i.Pip, i.Step, i.MinQuantity, i.LotSize, i.Leverage,
			q.Bid, q.Ask)
		if err != nil || got != want || q.Source != "files" {
			t.Errorf("got %s from %q (%v), want %s", got, q.Source, err, want)
		}
	}
}
