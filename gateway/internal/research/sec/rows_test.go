package sec_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tickside/tickside/api"
)

func TestQuartersAreToldFromYearToDateRowsAndDerived(t *testing.T) {
	reply := acme(t, `
		Contracts USD 2024-01-01 2024-03-31 10 10-Q 2024-05-01
		Contracts USD 2024-01-01 2024-06-30 30 10-Q 2024-08-01
		Contracts USD 2024-04-01 2024-06-30 20 10-Q 2024-08-01
		Contracts USD 2024-07-01 2024-09-30 30 10-Q 2024-11-01
		Contracts USD 2024-01-01 2024-09-30 60 10-Q 2024-11-01
		Contracts USD 2024-01-01 2024-12-31 100 10-K 2025-02-01
		Contracts USD 2023-01-01 2023-12-31 80 10-K 2025-02-01
		EarningsPerShareDiluted USD/shares 2024-01-01 2024-09-30 0.6 10-Q 2024-11-01
		EarningsPerShareDiluted USD/shares 2024-01-01 2024-12-31 -1.1 10-K 2025-02-01
		CashFlow! USD 2024-01-01 2024-03-31 0.1 10-Q 2024-05-01
		CashFlow! USD 2024-01-01 2024-06-30 0.3 10-Q 2024-08-01
		CashFlow! USD 2024-01-01 2024-12-31 9 10-K 2025-02-01
		CashFlow! USD 2023-07-01 2024-06-30 77 10-Q 2024-08-01
		Capex USD 2024-01-01 2024-03-31 0 10-Q 2024-05-01
		Capex USD 2024-01-01 2024-06-30 1 10-Q 2024-08-01
		NetIncomeLoss USD 2024-01-01 2024-12-31 5000 10-K 2025-02-01
		NetIncomeLoss USD 2024-01-01 2024-12-31 5 DEF_14A 2025-04-01
		NetIncomeLoss USD 2023-01-01 2023-12-31 null 10-K 2025-02-01`).get("ACME", "")
	has(t, reply.Years, "2024-12-31 100 5000 -1.1 9 null", "2023-12-31 80 null null null null")
	has(t, reply.Quarters, "2024-12-31 40 null null null null", "2024-09-30 30 null null null null",
		"2024-06-30 20 null null 0.2 -0.8", "2024-03-31 10 null null 0.1 0.1")
	same(t, []any{reply.Quarters[0].Start, reply.Quarters[0].Derived, reply.Quarters[2].Derived, reply.Company},
		[]any{"2024-10-01", []string{"revenue"}, []string{"operatingCashFlow", "freeCashFlow"}, "Acme Inc."})
}

func TestAYearOf53WeeksWithALastQuarterOf17(t *testing.T) {
	reply := acme(t, `
		Contracts USD 2022-08-29 2023-05-07 160 10-Q 2023-06-01
		Contracts USD 2022-08-29 2023-09-03 240 10-K 2023-10-11`).get("ACME", "")
	has(t, reply.Years, "2023-09-03 240 null null null null")
	has(t, reply.Quarters, "2023-09-03 80 null null null null")
}

func TestARestatementCountsOnlyOnceItIsFiled(t *testing.T) {
	company := acme(t, `
		EarningsPerShareDiluted USD/shares 2023-01-01 2023-12-31 2 10-K 2025-02-01
		EarningsPerShareDiluted USD/shares 2023-01-01 2023-12-31 8 10-K 2024-02-01
		dei:EntityCommonStockSharesOutstanding shares - 2024-01-20 100 10-K 2024-02-01
		dei:EntityCommonStockSharesOutstanding shares - 2025-01-20 400 10-K 2025-02-01`+
		"\nAssets USD - 2023-12-31 1 10-K 2024-02-01")
	for date, split := range map[string]float64{
		"2024-02-01": 1, "2025-01-31": 1, "2025-02-01T23:00:00Z": 1, "2025-02-01": 4, "": 4,
	} {
		reply := company.get("ACME", date)
		has(t, reply.Years, fmt.Sprintf("2023-12-31 null null %v null null", 8/split))
		same(t, reply.Shares.Count, 100*split)
	}
	company.fails("ACME", "2024-01-31", api.NotFound, "filed by then")
}

// A sold division is taken out of the nine months a quarter before it is taken out of the year.
func TestADerivedQuarterNeverMixesRestatedAndOriginalRows(t *testing.T) {
	company := acme(t, `
		Contracts USD 2023-01-01 2023-09-30 300 10-Q 2023-11-01
		Contracts USD 2023-01-01 2023-12-31 400 10-K 2024-02-01
		Contracts USD 2023-01-01 2023-09-30 150 10-Q 2024-11-01
		Contracts USD 2023-01-01 2023-12-31 200 10-K 2025-02-01`)
	between := company.get("ACME", "2024-12-01")
	has(t, between.Quarters, "2023-12-31 100 null null null null")
	noted(t, between, "as first filed")
	has(t, company.get("ACME", "").Quarters, "2023-12-31 50 null null null null")
}

func TestRevenueIsResolvedForEachPeriod(t *testing.T) {
	reply := acme(t, `
		Revenues USD 2017-01-01 2017-12-31 700 10-K 2018-02-01
		Revenues USD 2018-01-01 2018-12-31 80 10-K 2019-02-01
		Contracts USD 2018-01-01 2018-12-31 800 10-K 2019-02-01
		Contracts USD 2019-01-01 2019-12-31 900 10-K 2020-02-01`).get("ACME", "")
	has(t, reply.Years, "2019-12-31 900 null null null null", "2018-12-31 800 null null null null",
		"2017-12-31 700 null null null null")
	noted(t, reply, "the largest, RevenueFromContractWithCustomerExcludingAssessedTax")
	noted(t, reply, "revenue uses the tag Revenues")

	const bank = `
		Contracts USD 2024-01-01 2024-09-30 30 10-Q 2024-11-01
		Contracts USD 2024-01-01 2024-12-31 40 10-K 2025-02-01
		Revenues USD 2024-01-01 2024-12-31 400 10-K 2025-02-01`
	has(t, acme(t, bank).get("ACME", "").Quarters)
	has(t, acme(t, bank+`
		Revenues USD 2024-01-01 2024-09-30 300 10-Q 2024-11-01
		Contracts USD 2024-10-01 2024-12-31 10 10-K 2025-02-01`).get("ACME", "").Quarters,
		"2024-12-31 100 null null null null")
}

func TestACompanyWithClassesHasNoEPSAndNoStaleShareCount(t *testing.T) {
	const table = `
		ProfitLoss USD 2024-01-01 2024-12-31 89 10-K 2025-02-01
		dei:EntityCommonStockSharesOutstanding shares - 2011-04-29 941481 10-Q 2011-05-06
		Assets USD - 2024-12-31 100 10-K 2025-02-01
		Liabilities USD - 2023-12-31 1 10-K 2024-02-01
		LiabilitiesAndStockholdersEquity USD - 2024-12-31 100 10-K 2025-02-01
		StockholdersEquity USD - 2024-12-31 55 10-K 2025-02-01
		TotalEquity USD - 2024-12-31 60 10-K 2025-02-01`
	reply := acme(t, table).get("acme.b", "")
	has(t, reply.Years, "2024-12-31 null 89 null null null")
	same(t, reply.Shares, (*api.ShareCount)(nil))
	same(t, reply.Balance, &api.BalanceSheet{
		Date: "2024-12-31", Filed: "2025-02-01", Assets: new(100.0), Liabilities: new(40.0), Equity: new(55.0),
	})
	for _, words := range []string{"No EPS", "approximate", "ProfitLoss"} {
		noted(t, reply, words)
	}
	averaged := acme(t, table+
		"\nWeightedAverageNumberOfDilutedSharesOutstanding shares 2024-01-01 2024-12-31 7 10-K 2025-02-01")
	same(t, averaged.get("ACME", "").Shares, &api.ShareCount{Date: "2024-12-31", Count: 7, Basis: "dilutedAverage"})
}

func TestTaxonomiesAndCurrenciesAreNeverMixed(t *testing.T) {
	company := acme(t, `
		Revenues USD 2022-01-01 2022-12-31 1 20-F 2023-04-01
		ifrs-full:Revenue TWD 2023-01-01 2023-12-31 2100 20-F 2025-04-01
		ifrs-full:Revenue TWD 2024-01-01 2024-12-31 2900 20-F 2025-04-01
		ifrs-full:Revenue USD 2024-01-01 2024-12-31 88 20-F 2025-04-01
		ifrs-full:DilutedEarningsLossPerShare USD/shares 2024-01-01 2024-12-31 1.4 20-F 2025-04-01
		ifrs-full:DilutedEarningsLossPerShare TWD/shares 2024-01-01 2024-12-31 45 20-F 2025-04-01`)
	latest, earlier := company.get("ACME", ""), company.get("ACME", "2024-01-01")
	has(t, latest.Years, "2024-12-31 2900 null 45 null null", "2023-12-31 2100 null null null null")
	same(t, []string{latest.Taxonomy, latest.Currency, earlier.Taxonomy, earlier.Currency},
		[]string{"ifrs-full", "TWD", "us-gaap", "USD"})
}

// Each report gives the year to date, and repeats that of a year before; the rows come in any order.
func TestQuartersAreRecoveredFromAnyHistory(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		amounts := rapid.SliceOfN(rapid.Int64Range(-1e14, 1e14), 12, 12).Draw(r, "amounts")
		first := time.Date(2020, time.Month(rapid.IntRange(1, 12).Draw(r, "month")), 1, 0, 0, 0, 0, time.UTC)
		date := func(quarters, days int) string { return first.AddDate(0, 3*quarters, days).Format(time.DateOnly) }
		var lines []string
		for q := range amounts {
			var sum int64
			for _, amount := range amounts[q/4*4 : q+1] {
				sum += amount
			}
			for _, filed := range []string{date(q+1, 40), date(q+5, 40)} {
				lines = append(lines, fmt.Sprintf("CashFlow! USD %s %s %d 10-K %s", date(q/4*4, 0), date(q+1, -1), sum,
					filed))
			}
		}
		company := acme(t, strings.Join(rapid.Permutation(lines).Draw(r, "lines"), "\n"))
		defer company.Close()
		known := rapid.IntRange(1, 11).Draw(r, "quarters filed")
		quarters := company.get("ACME", date(known+1, 39)).Quarters // the day before the next is filed
		if len(quarters) != min(known, 5) {
			r.Fatalf("%d quarters", len(quarters))
		}
		for i, quarter := range quarters {
			if q := known - 1 - i; quarter.Start != date(q, 0) || *quarter.OperatingCashFlow != float64(amounts[q]) {
				r.Fatalf("quarter %d is %s with %f", q, quarter.Start, *quarter.OperatingCashFlow)
			}
		}
	})
}

func TestALendersRevenueIsItsTotalAndNotItsFees(t *testing.T) {
	reply := acme(t, `
		Contracts USD 2024-01-01 2024-12-31 60 10-K 2025-02-01
		RevenuesNetOfInterestExpense USD 2024-01-01 2024-12-31 360 10-K 2025-02-01
		CashFlow! USD 2024-01-01 2024-12-31 9 10-K 2025-02-01`).get("ACME", "")
	has(t, reply.Years, "2024-12-31 360 null null 9 null")
	noted(t, reply, "RevenuesNetOfInterestExpense")
	noted(t, reply, "no capital spending")
}

func TestCapitalSpendingMayBeFiledAsProductiveAssets(t *testing.T) {
	reply := acme(t, `
		Contracts USD 2024-01-01 2024-12-31 60 10-K 2025-02-01
		CashFlow! USD 2024-01-01 2024-12-31 9 10-K 2025-02-01
		PaymentsToAcquireProductiveAssets USD 2024-01-01 2024-12-31 2 10-K 2025-02-01`).get("ACME", "")
	has(t, reply.Years, "2024-12-31 60 null null 9 7")
	noted(t, reply, "PaymentsToAcquireProductiveAssets")
}
