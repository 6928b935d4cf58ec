package sec

import "slices"

// measure is one figure, and the tags that may hold it, best first.
type measure struct {
	name string
	tags []string
	// largest is set if, of tags that disagree, the largest is right: the others are parts of it.
	largest bool
	// perShare is set for a per-share figure, whose periods cannot be subtracted.
	perShare bool
}

// taxonomy is where one set of accounting rules keeps each figure.
type taxonomy struct {
	name                                     string
	revenue, netIncome, eps, cashFlow, capex measure
	assets, liabilities, equity              measure
	// claims less totalEquity stands in for liabilities.
	claims, totalEquity measure
	averageShares       measure
}

func tags(name string, best ...string) measure { return measure{name: name, tags: best} }

const (
	equityWithMinorities = "StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest"
	// The cover page has its own taxonomy.
	coverTaxonomy, coverShares = "dei", "EntityCommonStockSharesOutstanding"
)

var taxonomies = []taxonomy{{
	name: "us-gaap",
	revenue: measure{name: "revenue", largest: true, tags: []string{
		"RevenueFromContractWithCustomerExcludingAssessedTax", "Revenues", "SalesRevenueNet",
		// A lender's total. It files only its fees under the first tag.
		"RevenuesNetOfInterestExpense",
	}},
	netIncome: tags("netIncome", "NetIncomeLoss", "ProfitLoss"),
	eps: measure{name: "eps", perShare: true, tags: []string{
		"EarningsPerShareDiluted", "EarningsPerShareBasicAndDiluted", "EarningsPerShareBasic",
	}},
	cashFlow:      tags("operatingCashFlow", "NetCashProvidedByUsedInOperatingActivities"),
	capex:         tags("capex", "PaymentsToAcquirePropertyPlantAndEquipment", "PaymentsToAcquireProductiveAssets"),
	assets:        tags("assets", "Assets"),
	liabilities:   tags("liabilities", "Liabilities"),
	equity:        tags("equity", "StockholdersEquity", equityWithMinorities),
	claims:        tags("claims", "LiabilitiesAndStockholdersEquity"),
	totalEquity:   tags("totalEquity", equityWithMinorities, "StockholdersEquity"),
	averageShares: tags("shares", "WeightedAverageNumberOfDilutedSharesOutstanding"),
}, {
	name:      "ifrs-full",
	revenue:   tags("revenue", "Revenue"),
	netIncome: tags("netIncome", "ProfitLossAttributableToOwnersOfParent", "ProfitLoss"),
	eps: measure{
		name: "eps", perShare: true, tags: []string{"DilutedEarningsLossPerShare", "BasicEarningsLossPerShare"},
	},
	cashFlow:      tags("operatingCashFlow", "CashFlowsFromUsedInOperatingActivities"),
	capex:         tags("capex", "PurchaseOfPropertyPlantAndEquipmentClassifiedAsInvestingActivities"),
	assets:        tags("assets", "Assets"),
	liabilities:   tags("liabilities", "Liabilities"),
	equity:        tags("equity", "Equity"),
	claims:        tags("claims", "EquityAndLiabilities"),
	totalEquity:   tags("totalEquity", "Equity"),
	averageShares: tags("shares", "AdjustedWeightedAverageShares"),
}}

func (t *taxonomy) allTags() []string {
	var all []string
	for _, m := range []measure{
		t.revenue, t.netIncome, t.eps, t.cashFlow, t.capex, t.assets, t.liabilities, t.equity, t.claims, t.totalEquity,
		t.averageShares,
	} {
		all = append(all, m.tags...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
