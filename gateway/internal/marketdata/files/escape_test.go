package files_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/files"
	"github.com/tickside/tickside/internal/trading/barfile"
)

func TestAFileWithASymbolsNameIsServedAsThatSymbol(t *testing.T) {
	const bars = "date,open,high,low,close\n2024-01-02,1,1,1,1\n2024-01-03,2,2,2,2\n"
	for _, symbol := range []string{
		"BTC/USD", "^GSPC", "EURUSD=X", "BRK-B", "BRK.B", "EUR_USD", "NSE:M&M", "NIFTY 50", ".DJI", "../up", `..\up`, "5%2F",
	} {
		dir, name := t.TempDir(), files.Name(symbol, api.Timeframe{Seconds: api.Day})
		if err := os.WriteFile(filepath.Join(dir, name), []byte(bars), 0o600); err != nil || filepath.Base(name) != name {
			t.Fatalf("%s is named %s: %v", symbol, name, err)
		}
		folder, err := files.New(dir, barfile.Options{}, time.Now)
		if err != nil {
			t.Fatal(err)
		}
		if quote, err := folder.Quote(t.Context(), symbol); err != nil || quote.Symbol != symbol {
			t.Errorf("%s is served as %q: %v", name, quote.Symbol, err)
		}
	}
	if got := files.Name("SPY", api.Timeframe{Months: 1}); got != "SPY_1mo.csv" {
		t.Errorf("months: got %s", got)
	}
}
