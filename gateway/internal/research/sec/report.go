package sec

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/research"
)

const (
	// Five quarters reach the same one a year before.
	mostYears, mostQuarters = 3, 5
	// replyBytes leaves room for the other parts of a study in one reply to a model.
	replyBytes = 2600
	// staleAfter is how far a quarter or a count of shares may lag the company's latest period.
	staleAfter day = 400
)

// writer turns statements into a reply, and notes what a reader should know about the figures that it used.
type writer struct {
	statements
	notes []string
}

func (c *company) report(ticker string, filedBefore day) (*api.Fundamentals, error) {
	known, found := c.statements(filedBefore)
	if !found {
		return nil, api.Errorf(api.NotFound,
			"the SEC has no US GAAP or IFRS figures that %s had filed by then; its data starts in about 2009", ticker)
	}
	reply := (&writer{statements: known}).write(ticker)
	for research.Size(reply) > replyBytes && len(reply.Quarters) > 0 { // only with many notes and very long numbers
		reply.Quarters = reply.Quarters[:len(reply.Quarters)-1]
		if cut := "Older quarters were cut; give an earlier end for them."; !slices.Contains(reply.Notes, cut) {
			reply.Notes = append(reply.Notes, cut)
		}
	}
	return reply, nil
}

func (w *writer) write(ticker string) *api.Fundamentals {
	reply := &api.Fundamentals{
		Symbol: ticker, Company: w.name, CIK: w.cik, Source: "sec", Taxonomy: w.rules.name, Currency: w.currency,
	}
	var yearEnd, quarterEnd, balanceDay day
	reply.Years, yearEnd = w.periods(func(m measure) map[day]figure { return w.filed(m, span.isYear) }, mostYears, 0)
	reply.Quarters, quarterEnd = w.periods(w.quarters, mostQuarters, yearEnd-staleAfter)
	reply.Balance, balanceDay = w.balance()
	reply.Shares = w.shares(max(yearEnd, quarterEnd, balanceDay) - staleAfter)
	if !slices.ContainsFunc(slices.Concat(reply.Years, reply.Quarters), func(p api.FinancialPeriod) bool {
		return p.EPS != nil
	}) {
		w.note("No EPS was found; the SEC's data omits figures filed per class of shares.")
	}
	if slices.ContainsFunc(reply.Years, func(p api.FinancialPeriod) bool {
		return p.OperatingCashFlow != nil && p.FreeCashFlow == nil
	}) {
		w.note("freeCashFlow is null where no capital spending was found.")
	}
	reply.Notes = w.notes
	return reply
}

func (w *writer) note(text string) {
	if !slices.Contains(w.notes, text) {
		w.notes = append(w.notes, text)
	}
}

// use returns a figure's value, or nil if there is none, and moves filed up to its filing.
func (w *writer) use(m measure, f figure, filed *day) *float64 {
	switch {
	case f.tag == "":
		return nil
	case f.disputed:
		w.note("Tags disagree on " + m.name + "; the largest, " + f.tag + ", is shown.")
	case f.tag != m.tags[0]:
		w.note(m.name + " uses the tag " + f.tag + ".")
	}
	if f.predatesRestatement {
		w.note("A derived quarter is as first filed: only one of its two rows was restated.")
	}
	*filed = max(*filed, f.filed)
	return &f.value
}

// periods returns the newest periods that end after a day, and the end of the first.
func (w *writer) periods(
	figuresOf func(measure) map[day]figure, most int, after day,
) (periods []api.FinancialPeriod, newest day) {
	rules := w.rules
	revenue, netIncome, eps := figuresOf(rules.revenue), figuresOf(rules.netIncome), figuresOf(rules.eps)
	cashFlow, capex := figuresOf(rules.cashFlow), figuresOf(rules.capex)
	all := map[day]figure{}
	for _, figures := range []map[day]figure{eps, cashFlow, netIncome, revenue} {
		maps.Copy(all, figures)
	}
	periods = []api.FinancialPeriod{}
	for _, end := range slices.Backward(slices.Sorted(maps.Keys(all))) {
		if len(periods) == most || end <= after {
			break
		}
		newest = max(newest, end)
		period := api.FinancialPeriod{Start: all[end].start.String(), End: end.String()}
		var filed day
		use := func(m measure, f figure) *float64 {
			if f.derived {
				period.Derived = append(period.Derived, m.name)
			}
			return w.use(m, f, &filed)
		}
		period.Revenue, period.NetIncome = use(rules.revenue, revenue[end]), use(rules.netIncome, netIncome[end])
		period.EPS, period.OperatingCashFlow = use(rules.eps, eps[end]), use(rules.cashFlow, cashFlow[end])
		if spent, known := capex[end]; known && period.OperatingCashFlow != nil {
			spent.value, spent.derived =
				minus(*period.OperatingCashFlow, spent.value), spent.derived || cashFlow[end].derived
			period.FreeCashFlow = use(tags("freeCashFlow", rules.capex.tags...), spent)
		}
		period.Filed = filed.String()
		periods = append(periods, period)
	}
	return periods, newest
}

// balance takes every figure from the latest day that has assets.
func (w *writer) balance() (*api.BalanceSheet, day) {
	assets := w.filed(w.rules.assets, span.isInstant)
	if len(assets) == 0 {
		return nil, 0
	}
	date := slices.Max(slices.Collect(maps.Keys(assets)))
	on := func(m measure) figure { return w.filed(m, span.isInstant)[date] }
	var filed day
	use := func(m measure) *float64 { return w.use(m, on(m), &filed) }
	sheet := &api.BalanceSheet{
		Date: date.String(), Assets: use(w.rules.assets), Liabilities: use(w.rules.liabilities),
		Equity: use(w.rules.equity),
	}
	if claims, equity := on(w.rules.claims), on(w.rules.totalEquity); sheet.Liabilities == nil && claims.tag != "" &&
		equity.tag != "" {
		sheet.Liabilities, filed = new(minus(claims.value, equity.value)), max(filed, claims.filed, equity.filed)
		w.note("liabilities is approximate: liabilities and equity, less equity.")
	}
	sheet.Filed = filed.String()
	return sheet, date
}

// shares prefers the count on a report's cover. A company with several classes may have none, or one that is years old.
func (w *writer) shares(after day) *api.ShareCount {
	for _, source := range []struct{ taxonomy, tag, basis string }{
		{coverTaxonomy, coverShares, "outstanding"}, {w.rules.name, w.rules.averageShares.tags[0], "dilutedAverage"},
	} {
		rows := w.rows(seriesKey{source.taxonomy, source.tag, "shares"}, w.filedBefore)
		if len(rows) == 0 {
			continue
		}
		latest := slices.MaxFunc(rows, func(a, b row) int {
			return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.Filed, b.Filed), cmp.Compare(a.Start, b.Start))
		})
		if latest.End > after {
			return &api.ShareCount{Date: latest.End.String(), Count: *latest.Value, Basis: source.basis}
		}
	}
	return nil
}
