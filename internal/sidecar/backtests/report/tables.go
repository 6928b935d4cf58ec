package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/backtests"
	"github.com/tickside/tickside/internal/sidecar/render"
)

// table has rows as long as its header.
type table struct {
	Caption string
	Header  []cell
	Rows    [][]cell
}

var exitWords = map[api.ExitReason]string{
	api.ExitSignal: "signal", api.ExitStopLoss: "stop", api.ExitTakeProfit: "target", api.ExitMarginCall: "margin call",
	api.ExitRebalance: "rebalance", api.ExitEndOfData: "end of data", api.ExitEndOfWindow: "end of window",
}

// tradeTable lists the closed trades from..to-1, and after the last, any open position.
func (s *formatter) tradeTable(from, to int) table {
	t := table{Header: []cell{
		{Text: "#"}, words("Side"), words("Entry"), {Text: "P/L"}, words("Exit"), words("Reason"), {Text: "Quantity"},
		{Text: "Entry price"}, {Text: "Exit price"}, {Text: "R"}, {Text: "MAE"}, {Text: "MFE"},
	}}
	if s.Symbol == "" {
		t.Header = slices.Insert(t.Header, 1, words("Symbol"))
	}
	add := func(ordinal cell, trade *api.OpenTrade, exit, reason string, exitPrice cell) {
		t.Rows = append(t.Rows, []cell{
			ordinal, words(string(trade.Side)), words(s.when(trade.EntryTime)), s.profit(&trade.Pnl), words(exit),
			words(reason),
			{Text: grouped(trade.Quantity, -1)}, s.price(trade.EntryPrice), exitPrice,
			number(trade.RMultiple, 2, ""), s.money(trade.MAE), s.money(trade.MFE),
		})
		if row := &t.Rows[len(t.Rows)-1]; s.Symbol == "" {
			*row = slices.Insert(*row, 1, words(trade.Symbol))
		}
	}
	for i, trade := range s.Trades[from:to] {
		add(count(from+i+1), &trade.OpenTrade, s.when(trade.ExitTime), exitWords[trade.ExitReason],
			s.price(trade.ExitPrice))
	}
	if s.OpenPosition != nil && to == len(s.Trades) {
		add(cell{}, s.OpenPosition, "still open", "", cell{})
	}
	for i := 0; i < len(s.OpenPositions) && to == len(s.Trades); i++ {
		add(cell{}, &s.OpenPositions[i], "still open", "", cell{})
	}
	return t
}

// Leaders is a sweep's ranking, or has no rows.
func (s *formatter) Leaders() (t table) {
	if len(s.Ranking) == 0 {
		return t
	}
	t.Caption = fmt.Sprintf("The best of %s combinations by %s, over ", count(s.Sweep.Combinations).Text,
		s.Sweep.RankBy)
	if s.Sweep.HeldOutFrom == nil {
		t.Caption += "all the bars."
	} else {
		t.Caption += fmt.Sprintf("the first %s bars. The %s from %s were held out of the ranking: judge by those.",
			count(s.Sweep.RankedBars).Text, count(s.Sweep.HeldOutBars).Text, s.when(*s.Sweep.HeldOutFrom))
	}
	settings := slices.Sorted(maps.Keys(s.Ranking[0].Params))
	t.Header = []cell{{Text: "#"}}
	for _, setting := range settings {
		t.Header = append(t.Header, cell{Text: setting})
	}
	t.Header = append(t.Header, performanceHeader...)
	for _, leader := range s.Ranking {
		lead := []cell{count(leader.Rank)}
		for _, setting := range settings {
			lead = append(lead, cell{Text: shortest(leader.Params[setting])})
		}
		t.Rows = append(t.Rows, slices.Concat(lead, s.performanceRow("ranked", &leader.InSample)))
		if leader.HeldOut != nil {
			t.Rows = append(t.Rows, slices.Concat(make([]cell, len(lead)),
				s.performanceRow("held out", leader.HeldOut)))
		}
	}
	return t
}

// Holdout compares the two parts of a backtest without a sweep, or has no rows.
func (s *formatter) Holdout() table {
	if s.HeldOut == nil {
		return table{}
	}
	return table{
		Caption: fmt.Sprintf("The first %s bars, and the %s held out from %s, each starting flat.",
			count(s.InSample.Bars).Text, count(s.HeldOut.Bars).Text, s.when(s.HeldOut.From)),
		Header: performanceHeader,
		Rows: [][]cell{
			s.performanceRow("in sample", &s.InSample.Performance),
			s.performanceRow("held out", &s.HeldOut.Performance),
		},
	}
}

var performanceHeader = []cell{
	words("Bars"), {Text: "Sharpe"}, {Text: "Return"}, {Text: "Buy and hold"}, {Text: "Drawdown"}, {Text: "Trades"},
	{Text: "Win rate"}, {Text: "Sortino"}, {Text: "Profit factor"}, {Text: "Expectancy"},
}

func (s *formatter) performanceRow(part string, p *api.Performance) []cell {
	return []cell{
		words(part), number(p.Sharpe, 2, ""), signed(&p.ReturnPct, 2, "%"), number(p.BuyAndHoldPct, 2, "%"),
		number(&p.MaxDrawdownPct, 2, "%"), count(p.Trades), number(p.WinRatePct, 1, "%"),
		number(p.Sortino, 2, ""), number(p.ProfitFactor, 2, ""), s.profit(p.Expectancy),
	}
}

// Text lays a run out for a terminal, with its first trades.
func Text(run *backtests.Run, mostTrades int) string {
	s := newFormatter(run)
	figures := table{Caption: s.Name + ": " + s.Subject()}
	figures.Header = []cell{words("Figure"), words("Strategy"), words(s.BenchmarkName())}
	for _, f := range s.Compared() {
		figures.Rows = append(figures.Rows, []cell{words(f.Label), f.Value, f.Benchmark})
	}
	details := table{Header: []cell{words("Figure"), words("Value")}}
	for _, f := range slices.Concat(s.Figures(), s.Strategy()) {
		details.Rows = append(details.Rows, []cell{words(f.Label), f.Value})
	}
	trades := s.tradeTable(0, min(mostTrades, len(s.Trades)))
	trades.Caption = "Trades"
	if mostTrades < len(s.Trades) {
		trades.Caption = fmt.Sprintf("The first %d of %d trades; --max-trades lists more", mostTrades, len(s.Trades))
	}
	notes := table{Header: []cell{words("Notes")}}
	for _, caution := range s.Cautions() {
		notes.Rows = append(notes.Rows, []cell{words(caution)})
	}
	return render.Aligned(figures.plain(), details.plain(), s.Leaders().plain(), s.Holdout().plain(),
		s.Windows().plain(), s.symbolTable(backtests.DefaultTrades).plain(), trades.plain(), notes.plain())
}

// plain drops the classes, and writes minus signs as a shell's tools read them.
func (t table) plain() render.Table {
	texts := func(cells []cell) (row []string) {
		for _, c := range cells {
			row = append(row, strings.ReplaceAll(c.Text, "−", "-"))
		}
		return row
	}
	plain := render.Table{Title: strings.TrimSuffix(t.Caption, "."), Header: texts(t.Header)}
	for _, cells := range t.Rows {
		plain.Rows = append(plain.Rows, texts(cells))
	}
	return plain
}
