//go:build reference

package sec_test

import (
	"os"
	"testing"

	"github.com/tickside/tickside/api"
)

func recorded(t *testing.T) edgar {
	t.Helper()
	read := func(name string) string {
		contents, err := os.ReadFile("../../../../../shared/reference/feeds/data/sec/" + name + ".json")
		if err != nil {
			t.Fatal(err)
		}
		return string(contents)
	}
	return serve(t, read("company_tickers_subset"),
		map[string]string{"0001640147": read("companyfacts_SNOW_subset"), "0001997711": read("companyfacts_LPA_ifrs")})
}

// The expected figures were read from the recording's rows, and subtracted outside this package.
func TestSnowflakeAsRecorded(t *testing.T) {
	filings := recorded(t)
	reply := filings.get("SNOW", "")
	has(t, reply.Years[:1], "2025-01-31 3626396000 -1285640000 -3.86 959764000 913485000")
	has(t, reply.Quarters,
		"2025-04-30 1042074000 -430092000 -1.29 228373000 183384000",
		"2025-01-31 986770000 -327474000 null 432725000 421448000",
		"2024-10-31 942094000 -324279000 -0.98 101706000 88266000",
		"2024-07-31 868823000 -316899000 -0.95 69865000 64822000",
		"2024-04-30 828709000 -316988000 -0.95 355468000 338949000")
	same(t, reply.Balance, &api.BalanceSheet{
		Date: "2025-04-30", Filed: "2025-05-30", Assets: new(8157407000.0), Liabilities: new(5742553000.0),
		Equity: new(2408000000.0),
	})
	same(t, reply.Shares, &api.ShareCount{Date: "2025-05-08", Count: 333700000, Basis: "outstanding"})
	same(t, []any{len(reply.Years), reply.Notes}, []any{3, []string(nil)})

	before := filings.get("SNOW", "2025-03-20")
	same(t, []any{
		before.Years[0].End, *before.Years[0].Revenue, before.Years[0].Filed, before.Quarters[0].End,
		before.Shares.Count,
	},
		[]any{"2024-01-31", 2806489000.0, "2024-03-26", "2024-10-31", 330100000.0})
	same(t, filings.get("SNOW", "2025-03-21").Years[0].End, "2025-01-31")
	filings.fails("SPY", "", api.NotFound, "no company facts")
}

func TestAnIFRSFilerAsRecorded(t *testing.T) {
	filings := recorded(t)
	reply := filings.get("LPA", "")
	has(t, reply.Years[:2], "2024-12-31 43862372 -29285428 -0.94 null null",
		"2023-12-31 39436343 3139333 0.11 null null")
	has(t, reply.Quarters)
	same(t, reply.Balance, &api.BalanceSheet{
		Date: "2024-12-31", Filed: "2025-04-02", Assets: new(607019578.0), Liabilities: new(336218160.0),
		Equity: new(270801418.0),
	})
	same(t, []any{reply.Taxonomy, reply.Currency, reply.Shares.Count}, []any{"ifrs-full", "USD", 31668601.0})
	// before EPS was restated
	has(t, filings.get("LPA", "2025-04-01").Years[:1], "2023-12-31 39436343 3139333 0.019 null null")
}
