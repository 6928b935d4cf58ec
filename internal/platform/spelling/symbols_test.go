package spelling_test

import (
	"strings"
	"testing"

	"github.com/tickside/tickside/internal/platform/spelling"
)

func TestNearSymbols(t *testing.T) {
	listed := strings.Fields("AAPL AAP MSFT EUR_USD DEMO-FX DEMO-GOLD DEMO-STOCK DEMO-001 DEMO-002 DEMO-003 DEMO-004 F")
	for typed, want := range map[string]string{
		"eur/usd": "EUR_USD", "DEMOFX": "DEMO-FX", "DEMO-FZ": "DEMO-FX", "MSTF": "MSFT", "APPL": "AAPL",
		"GOLD": "DEMO-GOLD", "NASDAQ:MSFT": "MSFT", "DEMO-STOKK": "DEMO-STOCK", "DEMU-STOK": "DEMO-STOCK",
		"DEMO-00": "DEMO-001 DEMO-002 DEMO-003", "NVDA": "", "G": "", "--": "", "msft": "",
	} {
		if got := strings.Join(spelling.NearSymbols(typed, listed), " "); got != want {
			t.Errorf("%s gave %q, want %q", typed, got, want)
		}
	}
}
